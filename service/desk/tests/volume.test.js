// Many runs at once. The tests share one store and run in order.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { after, afterEach, before, test } from "node:test";
import { zip } from "./forge.js";
import { Gate, launchBrowser } from "./gate.js";
import { Reader } from "./reader.js";

const ORACLE = { use: "json-schema", with: { schema: "any.json" } };
const gate = new Gate({
  notes: {},
  exports: {},
  feeds: { outputs: [{ path: "**", oracles: [ORACLE] }] },
});
const tokens = {};
const runs = {};
let browser, reader, page;

const list = async (query) => (await gate.api(tokens.ida, `runs?limit=1000&${query}`)).runs;
const review = (run, decision, reason) =>
  gate.api(tokens.joe, `runs/${run.run_id}/review`, { decision, reason });
const tick = (run) => page.getByLabel(`Select run ${run.run_id.slice(0, 8)}`).check();
const journalSays = (text) => reader.sees(".journal [role=status]", text);
const library = (index) => `module.exports = ${index};\n`;
const site = (index) => zip({ "lib/index.js": library(index) });

before(async () => {
  gate.write("policies/any.json", `{"$ref": "missing.json"}`);
  [browser] = await Promise.all([launchBrowser(), gate.serve()]);
  tokens.ci = await gate.token("ci", "runner");
  tokens.ida = await gate.token("ida", "reviewer");
  tokens.joe = await gate.token("joe", "reviewer");
  const submit = async (policy, filesOf) =>
    (runs[policy] = await gate.submitMany(tokens.ci, policy, 50, filesOf));
  await submit("notes", (index) => ({ "site.zip": site(index) }));
  await submit("exports", (index) => ({
    "export.zip": zip({ "rows.csv": `${index}`.repeat(64) }, ["rows.csv"]),
  }));
  await submit("feeds", (index) => ({ "feed.json": `{"day": ${index}}` }));
  reader = await Reader.signedIn(browser, gate, tokens.ida);
  page = reader.page;
});

afterEach(() => reader.assertNoFaults());

after(async () => {
  await browser?.close();
  await gate.close();
});

test("150 runs of three causes are cleared in a dozen actions, and the deferred found", async () => {
  let actions = 0;
  const does = (action) => (actions++, action);
  async function decideGroup(policy, label, reason, summary) {
    const group = page.locator(".group", { hasText: policy });
    await does(group.getByRole("button", { name: label }).click());
    await reader.sees("dialog", summary);
    await does(page.keyboard.type(reason));
    await reader.poses(`batch-${label}`);
    await does(reader.presses("Control+Enter"));
    await journalSays(reason);
  }
  await reader.sees("main", "150 runs held for review");
  assert.equal(await page.locator(".group").count(), 3);
  await reader.sees(
    ".run-row",
    /archive\.encrypted export\.zip!\/rows\.csv.*no oracle export\.zip/,
  );
  await reader.poses("queue");
  await reader.assertAccessible();

  await decideGroup("notes", "Accept", "the site's builds", /^Accept 50 runs.*No oracle/);
  await decideGroup(
    "exports",
    "Defer",
    "ask sales for the key",
    /Encrypted.*50 runs.*No oracle.*50 runs/,
  );
  await decideGroup("feeds", "Reject", "the schema is gone", /^Reject 50 runs.*This is final/);
  await reader.sees(".views a", /^All50$/);
  await does(reader.clicks(".views a", /^Deferred50$/));
  await reader.sees(".views [aria-current]", /^Deferred/);
  await reader.sees(".run-row", /Deferred by ida.*ask sales for the key/);
  assert.ok(actions <= 12);
  await reader.poses("deferred");
  await reader.assertAccessible();

  const expected = {
    notes: ["accept", "the site's builds"],
    exports: ["defer", "ask sales for the key"],
    feeds: ["reject", "the schema is gone"],
  };
  for (const [policy, outcome] of Object.entries(expected)) {
    for (const { run_id: id } of runs[policy]) {
      const { outcomes } = await gate.api(tokens.ida, `runs/${id}`);
      assert.deepEqual(
        outcomes.map(({ actor, action, reason }) => [actor, action, reason]),
        [["ida", ...outcome]],
      );
    }
  }
  await reader.visit("runs");
  await page.getByLabel("State").selectOption("Deferred");
  await reader.sees(".results h2", /^50 runs/);
});

test("a run that changes behind the summary is left as it is, and named", async () => {
  const [first, second, third] = runs.exports;
  await reader.visit("");
  await reader.sees("main:not([inert]) h1", "Queue");
  for (const run of [first, second, third]) await tick(run);
  await reader.poses("selection");
  await reader.assertAccessible();
  await reader.clicks(".selection button", "Accept");
  await reader.sees(".batch-cautions", /By ida.*ask sales for the key.*3 runs/);
  await page.keyboard.type("sales has the key");
  await reader.poses("batch-cautions");
  await reader.assertAccessible();
  await review(second, "defer", "not this one");
  reader.expect(/status of 409 /);
  await reader.presses("Control+Enter");
  await journalSays(
    new RegExp(`Accepted 2 of 3 runs.*${second.run_id.slice(0, 8)}.*joe deferred it`),
  );
  await reader.sees(".run-row", /Deferred by joe.*not this one/);
  await reader.poses("partly");
  await reader.assertAccessible();
  assert.equal((await list("state=succeeded_unverified")).length, 48);
});

test("runs are picked by keyboard and verified again, and no prose confirms it", async () => {
  await page.reload();
  await reader.sees("main", "48 runs held");
  await reader.presses("Alt+j", "Alt+x", "Alt+j", "Alt+x");
  await reader.clicks(".selection button", "Verify again");
  await reader.sees("dialog", "Verify 2 runs again");
  await page.keyboard.type(" and so\non ");
  await reader.clicks("dialog button", "Verify 2 runs again");
  await journalSays("Reverified 2 runs. Held: 2.");
  const { verifications } = await gate.api(tokens.ida, `runs/${runs.exports[1].run_id}`);
  assert.equal(verifications.at(-1).round, 2);
});

test("a search says where a file went and who accepted it, and its runs can be withdrawn", async () => {
  const shipped = runs.notes[7];
  await gate.remote(tokens.ci, ["release", shipped.run_id, "--to", "published"]);
  const sha256 = createHash("sha256").update(library(7)).digest("hex");
  await page.getByLabel("Search runs").fill(`${sha256.toUpperCase()}  index.js`);
  await reader.presses("Enter");
  await reader.sees(
    ".run-row",
    /Matched site\.zip!\/lib\/index\.js.*Accepted by ida.*Released to .*published/,
  );
  await reader.visit("runs?q=build=7");
  await reader.sees(".results h2", /^3 runs/);
  await page.getByLabel("Select all").check();
  await reader.poses("search");
  await reader.assertAccessible();
  await reader.clicks(".selection button", "Withdraw");
  await reader.sees("dialog", /^Withdraw 1 run.*Left out.*Held.*Released to.*published/);
  await page.keyboard.type("a bad build");
  await reader.poses("batch-withdraw");
  await reader.presses("Control+Enter");
  await journalSays("Withdrew 1 run");
  await reader.sees(".run-row", "Withdrawn");

  const again = await gate.submit(tokens.ci, "notes", { "copy.zip": site(7) });
  await reader.visitRun(again);
  await reader.sees(".dock .notice", "bytes that were withdrawn");
});

test("a search that could not look into older runs says so", async () => {
  const json = { runs: [], next: null, unindexed: 12 };
  await page.route("**/v1/runs?q=lost*", (route) => route.fulfill({ json }));
  await reader.visit("runs?q=lost");
  await reader.sees(".results", /12 older runs were not searched.*in what could be searched/);
});
