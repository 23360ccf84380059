// A released run that a later signature rejects.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Gate, launchBrowser } from "./gate.js";
import { Reader } from "./reader.js";

const LATER = "inert words that a later signature names";

test("it heads the queue with its destinations until it is withdrawn", async (t) => {
  const gate = new Gate({ notes: { outputs: [{ path: "**", oracles: "none" }] } });
  const [browser] = await Promise.all([launchBrowser(), gate.serve("--recheck-every", "100ms")]);
  t.after(() => Promise.all([browser.close(), gate.close()]));
  const [ci, ida] = [await gate.token("ci", "runner"), await gate.token("ida", "reviewer")];
  const run = await gate.submit(ci, "notes", { "a.txt": LATER }, ["--release-to", "site"]);
  const reader = await Reader.signedIn(browser, gate, ida);
  await reader.sees("main", "Nothing is waiting");

  gate.write("signatures/later.ndb", `Test.Later:0:*:${Buffer.from(LATER).toString("hex")}\n`);
  await reader.sees(".alarms", "malware.match");
  assert.match((await reader.texts(".alarms .run-note")).join(), /Released to .*\/site/);
  await reader.assertAccessible();
  await reader.poses("alarms");

  await gate.api(ida, `runs/${run.run_id}/rollback`, { reason: "recalled" });
  await reader.sees("main", "Nothing is waiting");
  reader.assertNoFaults();
});
