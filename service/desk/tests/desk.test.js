// The desk in Chromium, against the real server. The tests share one store and run in order.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, test } from "node:test";
import { png, zip } from "./forge.js";
import { Gate, launchBrowser } from "./gate.js";
import { Reader } from "./reader.js";

const MARKUP = `<img src=x onerror=alert(1)><b>&amp;`;
const SCRIPT = `<script>alert(2)</script>`;

const gate = new Gate({ reports: {}, samples: {}, jobs: { approval: "required" } });
const tokens = {};
const runs = {};
let browser, reader, page;

const submit = (...rest) => gate.submit(tokens.ci, ...rest);
const show = (run) => gate.remote(tokens.ci, ["show", run.run_id]);

const SAMPLES = {
  "bundle.zip": zip(
    {
      "docs/readme.txt": "outer\n",
      "inner.zip": zip({
        "./deep/note.txt": "innermost\n",
        "zero\u200bwidth.txt": "unseen\n",
        "bin\\x86.txt": "windows\n",
        "twin\u200b": "one\n",
        "twin\\u{200b}": "other\n",
      }),
      "private/keys.bin": "x".repeat(64),
    },
    ["private/keys.bin"],
  ),
  "blob.bin": Buffer.from([0, 1, 2, 3, 0xfe, 0xff, 0, 0]),
  "chart.png": png(24, 16, () => [200, 40, 40]),
  "data.json": `{"id":12345678901234567890,"id":[],"note":"a, {b}"}`,
  "drawing.svg": `<svg xmlns="http://www.w3.org/2000/svg"><circle r="4"/></svg>\n`,
  "long.txt": Array.from({ length: 20_000 }, (_, index) => `this is line ${index + 1}\n`).join(""),
  "table.csv": `name,amount\r\n"Smith, ""J""\nand son",12.5\r\n${MARKUP},7\r\n`,
};

before(async () => {
  [browser] = await Promise.all([launchBrowser(), gate.serve()]);
  tokens.ci = await gate.token("ci", "runner");
  tokens.reviewer = await gate.token("reviewer", "reviewer");
  reader = await Reader.open(browser, gate);
  page = reader.page;
});

afterEach(() => reader.assertNoFaults());

after(async () => {
  await browser?.close();
  await gate.close();
});

test("the printed link signs in, and leaves no token in the address", async () => {
  await page.goto(gate.signInLink);
  await reader.sees("main", "Nothing is waiting");
  await reader.sees(".who", "operator");
  assert.equal(page.url(), `${gate.url}/#/`);
  await reader.assertAccessible();
});

test("the queue is grouped by cause, oldest first", async () => {
  runs.first = await submit("reports", { "report.txt": "month: May\ntotal: 10\n" });
  runs.samples = await submit("samples", SAMPLES, ["--label", "team=blue"]);
  runs.second = await submit("reports", { "report.txt": "month: May\ntotal: 12\n" });
  await page.reload();
  await reader.sees("main", "3 runs held for review");
  assert.deepEqual(await reader.texts(".group h2"), [
    "No oracle checks the output",
    "Encrypted, so not checked + No oracle checks the output",
  ]);
  assert.deepEqual(
    await reader.texts(".run-id"),
    [runs.first, runs.second, runs.samples].map((run) => run.run_id.slice(0, 8)),
  );
  await reader.assertAccessible();
});

test("accepting a held run releases it to the pipeline that waits", async () => {
  const waiting = gate.remote(tokens.ci, [
    "wait",
    runs.first.run_id,
    "--reviewed",
    "--release-to",
    "published",
  ]);
  await reader.clicks(".run-row", runs.first.run_id.slice(0, 8));
  await reader.sees(
    ".why",
    /^Why it is heldNo oracle checks the output.*report\.txt.*Remedy.*would cover.*would not cover/,
  );
  assert.deepEqual(await reader.texts(".record h2"), [
    "Receipt",
    "Artifacts",
    "Verifications",
    "Outcomes",
  ]);
  assert.deepEqual(await reader.texts(".verdicts .verdict"), [
    "UNKNOWN",
    "UNKNOWN",
    "PASS",
    "UNKNOWN",
  ]);
  await reader.clicks(".checks summary", "malware");
  await reader.sees(".check-detail", "ClamAV");
  await reader.assertAccessible();
  await reader.clicks(".artifacts a", "report.txt");
  await reader.sees(".preview .line", "total: 10");

  await page.getByRole("radio", { name: "Accept" }).click();
  await reader.clicks("button", "Accept this run");
  await reader.sees(".dock [role=alert]", "Give a reason");
  assert.equal((await show(runs.first)).state, "succeeded_unverified");
  await page.getByLabel("Reason").fill("the total is right");
  await reader.clicks("button", "Accept this run");
  await reader.isAt(runs.second);
  await reader.sees(".steps", "1 of 2");

  const {
    exit,
    state,
    outcomes: [outcome],
  } = await waiting;
  assert.deepEqual([exit, state], [0, "manual"]);
  assert.deepEqual(
    [outcome.actor, outcome.decision, outcome.reason],
    ["operator", "ship", "the total is right"],
  );
  assert.equal(
    readFileSync(join(gate.folder, "published/report.txt"), "utf8"),
    "month: May\ntotal: 10\n",
  );

  await page.goBack();
  await reader.isAt(runs.first);
  await reader.presses("Alt+1");
  await reader.sees(".outcomes", /operator accepted it.*the total is right.*ci released it/);
  assert.equal((await reader.texts(".verdicts .verdict"))[3], "UNKNOWN");
});

test("changes are shown against the last released run", async () => {
  await reader.visitRun(runs.second, "/changes");
  await reader.sees(".comparison", runs.first.run_id);
  assert.deepEqual(await reader.texts(".line:is(.removed, .added)"), ["-total: 10", "+total: 12"]);
  assert.deepEqual(await reader.texts("mark"), ["10", "12"]);
  await reader.assertAccessible();

  reader.expect(/status of 404 .*\/diff$/);
  await reader.visitRun(runs.samples, "/changes");
  await reader.sees("main", "There is nothing to compare with");
});

test("the tree goes into archives, with findings in place", async () => {
  reader.expect(/status of 400 .*keys\.bin/);
  await reader.visitRun(runs.samples);
  await reader.clicks(".why a", "bundle.zip!/private/keys.bin");
  await reader.sees(".preview .finding", "archive.encrypted");
  await reader.sees(".preview", "cannot be read");
  await reader.sees(".tree-row", "inner.zip");
  assert.deepEqual(await reader.texts(".tree-row:has(.dot.unknown) .tree-name"), [
    "bundle.zip",
    "private",
    "keys.bin",
  ]);
  await reader.assertAccessible();

  await reader.clicks(".tree-row", "inner.zip");
  await reader.sees(".members", "deep/note.txt");
  await reader.clicks(".tree-row", "zero\\u{200b}width.txt");
  await reader.sees(".preview .line", "unseen");
  await reader.clicks(".tree-row", "bin\\x86.txt");
  await reader.sees(".preview .line", "windows");
  await reader.clicks(".tree-row", "twin");
  await reader.sees(".preview .notice", "2 files have a path spelled like this");
  await reader.clicks(".tree-row", "deep");
  await reader.clicks(".tree-row", "note.txt");
  await page.reload();
  await reader.sees(".preview .line", "innermost");
  await reader.sees("[aria-selected=true]", "note.txt");
});

test("each kind of file has an inert preview", async () => {
  await reader.clicks(".tree-row", "blob.bin");
  await reader.sees(".hex", "00 01 02 03 fe ff");

  await reader.clicks(".tree-row", "chart.png");
  await reader.sees("figcaption", "24 × 16");

  await reader.clicks(".tree-row", "drawing.svg");
  await reader.clicks(".switcher button", "Text");
  await reader.sees(".preview .line", `<circle r="4"/>`);
  assert.equal(await page.locator("main img, main circle").count(), 0);

  await reader.clicks(".tree-row", "data.json");
  await reader.sees(".json-key", "note");
  assert.deepEqual(await reader.texts(".line"), [
    "{",
    `  "id": 12345678901234567890,`,
    `  "id": [],`,
    `  "note": "a, {b}"`,
    "}",
  ]);

  await reader.clicks(".tree-row", "table.csv");
  await reader.sees("th", "amount");
  assert.deepEqual(await reader.texts("tbody td"), [
    "2",
    `Smith, "J"\nand son`,
    "12.5",
    "4",
    MARKUP,
    "7",
  ]);
  await reader.assertAccessible();

  await reader.clicks(".tree-row", "long.txt");
  await reader.sees(".notice", "Only lines 1 to");
  await reader.visitRun(runs.samples, "/files?path=long.txt&line=19000");
  await reader.sees(".line.wanted", "this is line 19000");
});

test("search finds a run by digest, name or label", async () => {
  const { sha256 } = runs.samples.artifacts[0];
  for (const query of [sha256.slice(0, 12), "chart.png", "team=blue"]) {
    await reader.presses("Alt+/", "Control+a");
    await page.keyboard.insertText(query);
    await reader.presses("Enter");
    await reader.sees("h1", query);
    assert.deepEqual(await reader.texts(".run-id"), [runs.samples.run_id.slice(0, 8)]);
  }
  await reader.assertAccessible();
  await page.getByLabel("State").selectOption("Verified");
  await reader.sees("main", "No run matches");

  reader.expect(/status of 404 .*\/runs\/0000/);
  await reader.visit("runs/0000000000000000");
  await reader.sees("h2", "Not found");
});

test("a review can be done with the keyboard alone", async () => {
  await reader.presses("Alt+u");
  await reader.sees(".run-row:focus", "samples");
  await reader.presses("Alt+?");
  await reader.sees("dialog", "Record the decision");
  await reader.assertAccessible();
  await reader.presses("Escape");
  await page.locator("dialog").waitFor({ state: "detached" });
  await reader.presses("Alt+j", "Enter");
  await reader.isAt(runs.second);

  reader.expect(/status of 400 .*keys\.bin/);
  await reader.presses("Alt+p");
  await reader.isAt(runs.samples);
  await reader.presses("Alt+2");
  await reader.sees(".tree-row", "inner.zip");
  await reader.presses("Alt+j");
  await reader.sees(".preview h2", "bundle.zip!/inner.zip");
  await reader.presses("ArrowUp", "ArrowRight");
  await reader.sees(".tree-row", "readme.txt");
  await reader.presses("ArrowDown", "Enter");
  await reader.sees(".preview .line", "outer");

  await reader.presses("Alt+l");
  await page.keyboard.type("ask / u 2");
  await reader.presses("Control+Enter");
  await reader.isAt(runs.second);
  const { state, outcomes } = await show(runs.samples);
  assert.deepEqual(
    [state, outcomes[0].action, outcomes[0].reason],
    ["succeeded_unverified", "defer", "ask / u 2"],
  );
});

test("nothing spills out of a narrow screen, and the decision stays in reach", async () => {
  await page.setViewportSize({ width: 340, height: 640 });
  const id = runs.samples.run_id;
  const places = {
    "": ".group",
    runs: ".run-state",
    [`runs/${id}/files?path=blob.bin`]: ".hex",
    [`runs/${id}`]: ".why",
  };
  for (const [hash, selector] of Object.entries(places)) {
    await reader.visit(hash);
    await reader.sees(selector, "");
    assert.equal(
      await page.evaluate(
        () => document.documentElement.scrollWidth - document.documentElement.clientWidth,
      ),
      0,
      hash,
    );
  }
  const { y, height } = await page.getByRole("radiogroup").boundingBox();
  assert.ok(y > 0 && y + height <= 640);
  await page.setViewportSize({ width: 1280, height: 800 });
});

test("a job runs once it is approved, and its markup stays text everywhere", async () => {
  const script = `echo "$1"; printf '\\033[31m' >&2; echo "$1" > "$2"`;
  const job = await gate.remote(tokens.ci, [
    "run",
    "--policy",
    "jobs",
    "--label",
    `by=${MARKUP}\u202e`,
    "--purpose",
    SCRIPT,
    "--",
    "sh",
    "-c",
    script,
    "sh",
    SCRIPT,
    `${MARKUP}.md`,
  ]);
  assert.equal(job.state, "awaiting_approval");
  const assertInert = async () =>
    assert.equal(await page.locator("body :is(script, b, img:not(.logo *))").count(), 0);

  await reader.visit("");
  await reader.sees(".group", "Waiting for approval");
  await reader.clicks(".run-row", `by=${MARKUP}\\u{202e}`);
  await reader.sees(".why .command", SCRIPT);
  await reader.sees(".why .facts", "NetworknoneSecretsnone");
  await reader.assertAccessible();
  await reader.presses("Alt+a");
  await page.keyboard.insertText("it only echoes");
  await reader.presses("Control+Enter");
  await reader.sees(".journal [role=status]", "Approved");
  const ended = await gate.remote(tokens.ci, ["wait", job.run_id]);
  assert.deepEqual([ended.authority.approver, ended.receipt.exit_code], ["operator", 0]);

  await reader.visitRun(job, "/logs");
  await reader.sees("[aria-label='Standard output']", SCRIPT);
  await reader.sees("[aria-label='Standard error'] .escape", "\\x1b");
  await assertInert();
  await reader.assertAccessible();
  await reader.presses("Alt+2");
  await reader.sees(".tree-row", `${MARKUP}.md`);
  await reader.sees(".preview .prose", SCRIPT);
  await assertInert();

  await reader.presses("Alt+r");
  await page.keyboard.insertText(`${MARKUP}\u2066`);
  await reader.presses("Control+Enter");
  await reader.sees(".journal [role=status]", "Rejected");
  await reader.clicks(".journal [role=status] a", "jobs");
  await reader.sees(".outcomes blockquote", `${MARKUP}\\u{2066}`);
  await reader.sees(".outcomes", /operator approved the job.*it only echoes/);
  await reader.sees(".side", SCRIPT);
  await reader.sees(".dock", "There is nothing to decide");
  await assertInert();
  assert.doesNotMatch(await page.locator("body").textContent(), /\p{Cf}/u);
});

test("an approver can read a job's inputs, and so can whoever reviews its output", async () => {
  gate.write("job.sh", `echo made > job.sh # ${SCRIPT}\n`);
  gate.write("data/lib.zip", zip({ "helper.py": "print('within')\n" }));
  const job = await gate.remote(tokens.ci, [
    ...["run", "--policy", "jobs", "--input", "job.sh", "--input", "data"],
    ...["--", "sh", "/in/job.sh"],
  ]);
  await reader.visitRun(job);
  await reader.sees(".why .inputs", /^\/in\/job\.sh \d+ B\/in\/data\/lib\.zip/);
  assert.equal((await reader.texts(".why .facts"))[0].split("/in/data/lib.zip").length, 2);
  await reader.assertAccessible();
  await reader.clicks(".why a", "/in/job.sh");
  await reader.sees(".preview .line", SCRIPT);
  await reader.sees(".preview header", "An input");
  await reader.clicks(".tree-row", "data");
  await reader.clicks(".tree-row", "lib.zip");
  await reader.clicks(".members a", "helper.py");
  await page.reload();
  await reader.sees(".preview .line", "print('within')");
  await reader.sees(".preview h2", "/in/data/lib.zip!/helper.py");

  await reader.presses("Alt+a", "Control+Enter");
  await reader.sees(".journal [role=status]", "Approved");
  await gate.remote(tokens.ci, ["wait", job.run_id]);
  await reader.visitRun(job, "/files");
  await reader.sees(".preview .line", /^made$/);
  assert.deepEqual(await reader.texts(".tree-name"), ["job.sh", "/in"]);
  await reader.presses("Alt+1");
  await reader.clicks("[aria-label=Receipt] a", "/in/job.sh");
  await reader.sees(".preview .line", "echo made");
});

test("a large archive and its findings are folded, and a FAIL cannot be accepted", async () => {
  const names = Array.from(
    { length: 1200 },
    (_, index) => `${index % 10 ? "" : "../"}file-${index}.txt`,
  );
  const run = await submit("samples", {
    "many.zip": zip(Object.fromEntries(names.map((name) => [name, "text\n"]))),
    "cells.csv": 'a,b\n1,2\n3,=HYPERLINK("x")\n',
  });
  await reader.visitRun(run);
  await reader.sees(".why", "path.traversal");
  assert.ok((await reader.texts(".why .places li")).length < 10);
  await reader.sees(".dock", "A FAIL cannot be accepted");
  await reader.assertAccessible();
  await reader.clicks(".why a", "cells.csv:3");
  await reader.sees(".code > div:has(.wanted)", /HYPERLINK.*active\.formula/);

  await reader.clicks(".tree-row", "many.zip");
  await reader.sees(".more-row", "1,000 left");
  await reader.sees(".tree-row:has(.dot.fail)", "../file-0.txt");

  await page.getByLabel("Filter the files").fill("file-1199");
  assert.deepEqual(await reader.texts(".tree-name"), ["many.zip!/file-1199.txt"]);
});

test("a decision on evidence that has changed is refused, and its reason kept", async () => {
  await reader.visitRun(runs.second);
  await reader.presses("Alt+a");
  await page.keyboard.insertText("looks right");
  await gate.call(["reverify", runs.second.run_id]);
  reader.expect(/status of 409 /);
  await reader.presses("Control+Enter");
  await reader.sees(".news", "verified again");
  await reader.sees(".record footer", "Round 2");
  assert.equal(await page.getByLabel("Reason").inputValue(), "looks right");
  assert.equal(await page.getByRole("radio", { checked: true }).count(), 0);
  assert.equal((await show(runs.second)).state, "succeeded_unverified");
});

test("a reason outlives a reload, an ended session and an absent server", async () => {
  await page.reload();
  await reader.isAt(runs.second);
  await page.context().clearCookies();
  reader.expect(/status of 401 |ERR_CONNECTION/);
  await reader.presses("Alt+a", "Control+Enter");
  await reader.sees("main", "Your session has ended");
  await reader.assertAccessible();
  await reader.signIn(tokens.reviewer);
  await reader.isAt(runs.second);

  await gate.stop();
  await reader.presses("Alt+a", "Control+Enter");
  await reader.sees(".dock [role=alert]", /may have been recorded.*does not answer/);
  await reader.sees(".outage", "may be out of date");
  await gate.serve();
  await reader.presses("Alt+o", "Alt+a");
  await page.getByLabel("For limited use").check();
  await reader.clicks("button", "Accept this run");
  await reader.sees(".journal [role=status]", "Accepted");
  const { actor, decision, reason } = (await show(runs.second)).outcomes.at(-1);
  assert.deepEqual([actor, decision, reason], ["reviewer", "pilot", "looks right"]);
});

test("a run can be verified again and withdrawn, and a job refused", async () => {
  await reader.visitRun(runs.first);
  await reader.clicks("button", "Verify again");
  await reader.sees(".record footer", "Round 2");
  await reader.clicks(".choices label", "Withdraw");
  await page.keyboard.insertText("wrong month");
  await reader.presses("Control+Enter");
  await reader.sees(".why", "Withdrawn by reviewer");
  assert.equal((await show(runs.first)).state, "rolled_back");

  const job = await gate.remote(tokens.ci, ["run", "--policy", "jobs", "--", "true"]);
  await reader.visitRun(job);
  await reader.presses("Alt+r");
  await page.keyboard.insertText("not needed");
  await reader.presses("Control+Enter");
  await reader.sees(".journal [role=status]", "Refused");
  assert.equal(
    (await show(job)).history.at(-1).reason,
    "reviewer refused to approve it: not needed",
  );
});

test("the desk says why somebody cannot decide", async () => {
  const own = await gate.submit(await gate.token("reviewer", "submitter"), "reports", {
    "mine.txt": "mine\n",
  });
  await reader.visitRun(own);
  await reader.sees(".dock", "This is your own run");
  const asRunner = await gate.token("reviewer", "runner");
  await reader.visitRun(await gate.remote(asRunner, ["run", "--policy", "jobs", "--", "true"]));
  await reader.sees(".why", "Whoever may approve it");

  await page.getByRole("button", { name: "Sign out" }).click();
  await reader.sees("h1", "Sign in");
  await page.getByLabel("Token").fill("not a token");
  await reader.presses("Enter");
  await reader.sees("[role=alert]", /token/);
  await reader.signIn(tokens.ci);
  await reader.visitRun(runs.samples, "/files");
  await reader.sees(".dock", "you are signed in as a runner");
  await reader.sees(".preview", "Only a reviewer or an admin can read held files");
});
