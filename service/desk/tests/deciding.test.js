// One decision, when something goes wrong around it.
import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { Gate, launchBrowser } from "./gate.js";
import { Reader } from "./reader.js";

const gate = new Gate({
  notes: {},
  brief: { release_within: "3s" },
  jobs: { approval: "required" },
});
const tokens = {};
let browser, reader, page;

const show = (run) => gate.api(tokens.joe, `runs/${run.run_id}`);
const deeds = async (run) =>
  (await show(run)).outcomes.map(({ actor, action, reason }) => `${actor} ${action} ${reason}`);
const asJoe = (run, route, body) => gate.api(tokens.joe, `runs/${run.run_id}/${route}`, body);
const journalSays = (text) => reader.sees(".journal [role=status]", text);

let submissions = 0;
function submit(files = { "note.txt": `number ${++submissions}\n` }) {
  return gate.submit(tokens.ci, "notes", files);
}

async function openHeld(files) {
  const run = await submit(files);
  await reader.visitRun(run);
  return run;
}

async function decides(key, reason) {
  await reader.presses(key);
  await page.keyboard.type(reason);
  await reader.presses("Control+Enter");
}

/** The page's next POST goes to `handle`, as it would to a proxy. */
function onNextPost(route, handle) {
  return page.route(`**/v1/runs/*/${route}`, handle, { times: 1 });
}

before(async () => {
  [browser] = await Promise.all([launchBrowser(), gate.serve()]);
  tokens.ci = await gate.token("ci", "runner");
  tokens.ida = await gate.token("ida", "reviewer");
  tokens.joe = await gate.token("joe", "reviewer");
  reader = await Reader.signedIn(browser, gate, tokens.ida);
  page = reader.page;
});

afterEach(() => reader.assertNoFaults());

after(async () => {
  await browser?.close();
  await gate.close();
});

test("prose presses nothing, wherever the focus has been left", async () => {
  const run = await openHeld();
  const controls = await page.locator("main :is(a, button, input), .bar :is(a, button)").all();
  for (const control of controls) {
    await control.focus();
    await page.keyboard.type("a dr\n");
    await reader.presses("ArrowLeft", "Control+Enter", "Tab", "Space");
  }
  await reader.isAt(run);
  assert.equal(await page.getByRole("radio", { checked: true }).count(), 0);
  assert.equal((await show(run)).version, run.version);
});

test("Tab and Enter press nothing after stray keys, until Escape", async () => {
  const run = await openHeld();
  await page.keyboard.type("looks right");
  await reader.presses("Tab", "Enter");
  await reader.sees("button:focus", "Verify again");
  await reader.sees(".toast", "Press Escape first");
  assert.equal((await show(run)).version, run.version);
  await reader.presses("Escape", "Enter");
  await journalSays("Reverified");
});

test("the next run is not one that somebody has put off", async () => {
  const [first, deferred, third] = [await submit(), await submit(), await submit()];
  await asJoe(deferred, "review", { decision: "defer", reason: "next week" });
  await reader.visitRun(first);
  await reader.sees(".steps", " of ");
  await decides("Alt+a", "fine");
  await reader.isAt(third);
});

test("checks that grow too old while the page is open are warned of", async () => {
  await reader.visitRun(await gate.submit(tokens.ci, "brief", { "old.txt": "old\n" }));
  await reader.sees(".dock .notice", "too old for a release");
  await reader.poses("too-old");
});

test("a colleague's deferral must be read before an acceptance passes over it", async () => {
  const run = await openHeld();
  await reader.presses("Alt+a");
  await page.keyboard.type("looks ");
  await asJoe(run, "review", { decision: "defer", reason: "wait for legal" });
  await reader.sees(".news", "joe deferred it");
  await reader.sees(".dock .notice", "wait for legal");
  await decides("Alt+a", "right");
  await reader.sees(".dock", "Read the notice first");
  await reader.poses("news");
  await reader.assertAccessible();
  assert.equal((await deeds(run)).length, 1);
  await reader.presses("Alt+o", "Alt+a", "Control+Enter");
  await journalSays("Accepted");
  assert.equal((await deeds(run))[1], "ida accept looks right");
});

test("after a proxy's 504 the desk finds out whether the decision was recorded", async () => {
  const run = await openHeld();
  reader.expect(/status of 504 /);
  await onNextPost("review", (route) => route.fulfill({ status: 504, body: "<h1>Timeout</h1>" }));
  await decides("Alt+r", "wrong");
  await reader.sees(".news", "Not recorded so far");
  await reader.poses("not-recorded");
  await onNextPost("review", async (route) => {
    await route.fetch();
    await route.fulfill({ status: 504, body: "<h1>Timeout</h1>" });
  });
  await reader.presses("Alt+o", "Alt+r", "Control+Enter");
  await journalSays(/^Rejected .*wrong.*shows it as recorded/);
  assert.deepEqual(await deeds(run), ["ida reject wrong"]);
});

test("a decision that arrives long after the proxy gave up is reported, on any page", async () => {
  const run = await openHeld();
  let body;
  reader.expect(/status of 504 /);
  await onNextPost("review", (route) => {
    body = route.request().postDataJSON();
    return route.fulfill({ status: 504, body: "" });
  });
  await decides("Alt+a", "slow");
  await journalSays("it may yet be");
  await reader.presses("Alt+u");
  await gate.api(tokens.ida, `runs/${run.run_id}/review`, body);
  await journalSays(/^Accepted .*slow.*arrived late/);
});

test("a second withdrawal says that it was not recorded, and keeps its reason", async () => {
  const run = await gate.submit(tokens.ci, "notes", { "twice.txt": "twice\n" });
  await asJoe(run, "review", { decision: "accept", reason: "fine" });
  await reader.visitRun(run);
  reader.expect(/status of 409 /);
  await onNextPost("rollback", async (route) => {
    await asJoe(run, "rollback", { reason: "first" });
    await route.continue();
  });
  await reader.clicks(".choices label", "Withdraw");
  await decides("End", "second");
  await journalSays(/second.*Not recorded.*joe withdrew it/);
  await reader.sees(".no-decision q", "second");
});

test("a refused job names who refused it, and so does its retry", async () => {
  const job = await gate.remote(tokens.ci, ["run", "--policy", "jobs", "--", "true"]);
  await asJoe(job, "approve", { decision: "refuse", reason: "too wide" });
  await reader.visitRun(job);
  await reader.sees(".side", "Refused byjoe");
  await reader.sees(".outcomes", /joe refused the job.*too wide/);
  await reader.poses("refused");
  assert.doesNotMatch(await page.locator("main").textContent(), /Approve[dr]|Nobody has|econcile/);

  await gate.api(tokens.ci, `runs/${job.run_id}/retry`, {});
  gate.write("policies/jobs.yaml", `{"version": 1, "approval": "required"}`);
  await page.reload();
  await reader.sees(".dock .notice", /^joe refused an earlier attempt.*too wide/);
  await reader.sees(".dock .notice", "has changed since the job was frozen");
  await reader.poses("retried");
});

test("a job that waits for a worker is followed, and can be cancelled", async () => {
  await gate.call(["project", "set", "default", "--max-jobs", "1"]);
  const send = (...command) => gate.api(tokens.ci, "jobs?policy=notes", { command });
  const [first, second] = [await send("sleep", "60"), await send("true")];
  await reader.visitRun(second);
  await reader.sees(".dock", "This page follows the run");
  await reader.clicks("button", "Cancel the run");
  await reader.sees(".run-head .state", "Cancelled");
  await gate.api(tokens.ci, `runs/${first.run_id}/cancel`, {});
});

test("tabs keep their place, also when the run changes", async () => {
  const long = Array.from({ length: 400 }, (_, index) => `line ${index}\n`).join("");
  const run = await openHeld({ "a.txt": "short\n", "b.txt": long });
  await reader.clicks(".artifacts a", "b.txt");
  await (await reader.sees(".preview .line", "line 200")).scrollIntoViewIfNeeded();
  const top = async () => (await (await reader.sees(".preview .line", "line 200")).boundingBox()).y;
  const before = await top();
  await reader.presses("Alt+1");
  await asJoe(run, "review", { decision: "defer", reason: "later" });
  await reader.looksUp();
  await reader.sees(".outcomes", "later");
  await reader.presses("Alt+2");
  assert.equal(await top(), before);
  assert.match(page.url(), /path=b\.txt/);
});

test("a page that waits asks for the run's row, and not for its report", async () => {
  const run = await openHeld();
  const asked = [];
  page.on("request", (request) => asked.push(request.url()));
  await Promise.all([page.waitForResponse(/run_id=/), reader.looksUp()]);
  await Promise.all([page.waitForResponse(/run_id=/), reader.looksUp()]);
  assert.ok(!asked.some((url) => url.includes(`runs/${run.run_id}`)));
});

test("a tab records nothing for somebody who has signed in on another", async () => {
  const run = await openHeld();
  reader.expect(/status of 409 /);
  await onNextPost("review", async (route) => {
    const options = { data: { token: tokens.joe }, headers: { Origin: gate.url } };
    const signedIn = await page.request.post(`${gate.url}/v1/session`, options);
    const cookie = signedIn.headers()["set-cookie"].split(";")[0];
    const response = await route.fetch({
      headers: { ...(await route.request().allHeaders()), cookie },
    });
    await route.fulfill({ response });
  });
  await decides("Alt+a", "mine");
  await reader.sees("main", /was for ida.*signed in as joe/);
  await decides("Alt+a", "still mine\n");
  await reader.poses("other-person");
  await reader.assertAccessible();
  await reader.clicks("button", "Continue as joe");
  await reader.sees(".who", "joe");
  assert.deepEqual(await deeds(run), []);
});
