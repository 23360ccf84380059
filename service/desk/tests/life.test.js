// A policy's runs, from a job's request to a recall. The tests share one store and run in order.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, afterEach, before, test } from "node:test";
import { BUILD, Gate, launchBrowser } from "./gate.js";
import { Reader } from "./reader.js";

/** It keeps a request for /wait open, which is how a test holds a job up. */
const upstream = createServer((request, reply) => request.url === "/wait" || reply.end());
await once(upstream.listen(0, "127.0.0.1"), "listening");
const { port } = upstream.address();
const network = [{ host: "127.0.0.1", port, addresses: ["127.0.0.1"], methods: ["GET"] }];
const get = (path) => `curl -s --noproxy '' http://127.0.0.1:${port}${path}`;
const shell = (script) => ["sh", "-c", script];

const oracles = [
  { use: "./attacher.so", with: { script: "echo 'lib,1.2' > bom.csv", names: ["bom.csv"] } },
  { use: "command", with: { run: shell(get("/orders")), last_release: true }, network },
];
const destinations = {
  site: { automatic: true, publish: ["echo", "<b>site/1"], withdraw: ["true"] },
  mirror: { automatic: true, publish: shell("kill -9 $$"), withdraw: ["false"] },
};
const gate = new Gate({
  orders: {
    approval: "required",
    job: { copy_inputs: true, network },
    outputs: [{ path: "a.txt", oracles }, { path: "**" }],
    destinations,
  },
});
const tokens = {};
let browser, reader, page, published, job;

const journalSays = (text) => reader.sees(".journal [role=status]", text);
const run = (...words) => gate.remote(tokens.ci, ["run", "--policy", "orders", ...words]);

async function decides(label, reason) {
  await reader.clicks(".choices label", label);
  await page.keyboard.insertText(reason);
  await reader.presses("Control+Enter");
}

/** From the queue, where a decision leads, to the run that was decided. */
async function comesBack() {
  await reader.sees("main:not([inert]) h1", "Queue");
  await reader.clicks(".journal [role=status] a", "orders");
}

before(async () => {
  gate.write("policies/attacher.so", readFileSync(join(BUILD, "tests/plugins/attacher.so")));
  [browser] = await Promise.all([launchBrowser(), gate.serve()]);
  tokens.ci = await gate.token("ci", "runner");
  tokens.ida = await gate.token("ida", "reviewer");
  published = await run("--", ...shell("echo first > a.txt"));
  await gate.api(tokens.ida, `runs/${published.run_id}/approve`, { decision: "approve" });
  reader = await Reader.signedIn(browser, gate, tokens.ida);
  page = reader.page;
});

afterEach(() => reader.assertNoFaults());

after(async () => {
  upstream.close().closeAllConnections();
  await browser?.close();
  await gate.close();
});

test("a publication of unknown end is settled, by the person whom the page showed", async () => {
  await gate.api(tokens.ci, `runs/${published.run_id}?wait=60s`);
  await reader.visitRun(published);
  await reader.sees(".publications", /Publishedsite<b>site\/1Unknownmirror.+SIGKILL/);
  await reader.poses("unknown");
  await reader.assertAccessible();
  const body = { destination: "mirror", decision: "absent", reason: "no" };
  for (const stale of [{ version: 1 }, { actor: "joe" }]) {
    const path = `runs/${published.run_id}/settle`;
    assert.equal((await gate.api(tokens.ida, path, { ...body, ...stale })).error.code, "conflict");
  }
  await decides("It arrived", "I saw it there");
  await journalSays(/^Settled mirror as published/);
  await reader.sees(".outcomes", /ida released it to mirror.*I saw it there/);
});

test("a job is sent back", async () => {
  await reader.visitRun(await run("--", "true"));
  await reader.presses("Alt+b");
  await page.keyboard.insertText("say what it is for");
  await reader.poses("send-back");
  await reader.presses("Control+Enter");
  await comesBack();
  await reader.sees(".outcomes", /^ida sent the job back.*say what it is for/);
  await reader.sees(".side", "Sent back byida");
});

test("a job is deferred, approved, and followed while it prints", async () => {
  gate.write("test.sh", "exit 1\n");
  const script = `seq 200; ${get("/wait")}; echo late; echo oops >&2; ${get("/wait")}`;
  job = await run("--input", "test.sh", "--", ...shell(`${script}; rm *; touch a.txt b.txt`));
  await reader.visitRun(job);
  await reader.sees(".why .facts", /program's digest.*127\.0\.0\.1.*Stopped by.*Way back/);
  await decides("Defer", "after lunch");
  await reader.sees(".run-row", /Deferred by ida.*after lunch/);
  await comesBack();
  await reader.sees(".dock .notice", "after lunch");

  let waiting = once(upstream, "request");
  await decides("Approve", "fed");
  await comesBack();
  await waiting;
  await reader.clicks(".why a", "Follow its output");
  await reader.sees(".live .line:has([data-number='200'])", "200");
  const box = page.locator(".live").first();
  await box.evaluate((element) => element.scrollBy(0, -200));
  (await waiting)[1].end();
  waiting = once(upstream, "request");
  await reader.sees("[aria-label='Standard error'] .live", "oops");
  assert.doesNotMatch(await box.textContent(), /late/, "it holds still while it is scrolled back");
  await box.evaluate((element) => element.scrollBy(0, 200));
  await reader.sees(".live .line:has([data-number='201'])", "late");
  await reader.poses("live");
  await reader.assertAccessible();
  (await waiting)[1].end();
});

test("a reviewer sees what the job deleted, and what its oracles had and kept", async () => {
  await reader.presses("Alt+1");
  await reader.sees(".why", /^Why it is held.*deleted 1 file.*\/in\/test\.sh/);
  assert.doesNotMatch((await reader.texts(".run-head, .why, .dock")).join(), /Deferred|lunch/);
  await reader.sees(".side", "Networkmay read");
  await reader.clicks(".checks summary", "1 request");
  await reader.sees(".check-detail", `GET 127.0.0.1:${port}/orders`);
  await reader.clicks(".checks summary", "1 attachment");
  await reader.poses("oracles");
  await reader.clicks(".check-detail a", "What changed since");
  await reader.sees(".comparison", published.run_id);
  await reader.presses("Alt+1");
  await reader.clicks(".check-detail a", "bom.csv");
  await reader.sees(".preview", /Attached by an oracle.*lib1\.2/);
  await reader.poses("attachment");
});

test("a withdrawal recalls what was published, and says what is still out there", async () => {
  await reader.visitRun(published);
  await decides("Withdraw and recall", "wrong prices");
  await journalSays(/^Withdrew .*wrong prices.*may still be at mirror\./);
  await reader.sees(".publications", /Recalledsite.*PublishedmirrorNot recalled/);
  await reader.poses("kept");
  await decides("Recall", "");
  await reader.sees(".outcomes", /(ida could not recall it from mirror.*){2}/);
  await decides("removed by hand", "their admin did it");
  await reader.sees(".publications", "Recalledmirror");
});
