// Views of documents, and moving through long files, in Chromium against the real server.
import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { png, zip } from "./forge.js";
import { Gate, launchBrowser } from "./gate.js";
import { Reader } from "./reader.js";

const lines = (count, make) =>
  Array.from({ length: count }, (_, index) => `${make(index + 1)}\n`).join("");
const FINDING_LINE = 450_000;
const plot = png(24, 16, () => [200, 40, 40]).toString("base64");

const FILES = {
  "guide.md": `# Guide\n\n<img src=x onerror=alert(1)> [home](https://example.invalid/) ![logo](https://example.invalid/a.png)\n\n|a|b|\n|---|---|\n|1|2|\n`,
  "plots.ipynb": JSON.stringify({
    cells: [{ cell_type: "code", source: "plot()", outputs: [{ data: { "image/png": plot } }] }],
  }),
  "rows.csv": `id|name\n${lines(30_000, (number) => `${number}|name ${number}`)}`,
  "large.txt": lines(500_000, (number) =>
    number === FINDING_LINE ? "if (admin) \u202e{" : `this is line ${number}`,
  ),
  "one-line.txt": `${"a".repeat(128 * 1024)}the end\n`,
  "bundle.zip": zip({ "needle.txt": "found\n" }),
};

const gate = new Gate({ samples: {} });
let browser, reader, page, run, token;

before(async () => {
  [browser] = await Promise.all([launchBrowser(), gate.serve()]);
  token = await gate.token("ci", "runner");
  run = await gate.submit(token, "samples", FILES);
  reader = await Reader.open(browser, gate);
  page = reader.page;
  await page.goto(gate.signInLink);
  await reader.sees(".who", "operator");
});

afterEach(() => reader.assertNoFaults());

after(async () => {
  await browser?.close();
  await gate.close();
});

async function goTo(noun, number) {
  await page.getByLabel(`Go to ${noun}`).fill(`${number}`);
  await reader.presses("Enter");
}

test("Markdown is rendered without HTML, links or loads", async () => {
  await reader.visitRun(run, "/files?path=guide.md");
  await reader.sees(".view .heading", "Guide");
  await reader.sees(".view p", "<img src=x onerror=alert(1)> home <https://example.invalid/>");
  assert.equal(await page.locator(".view a, .view img").count(), 0);
  await reader.assertAccessible();
});

test("a notebook shows its plots", async () => {
  await reader.visitRun(run, "/files?path=plots.ipynb");
  await reader.sees(".listing", "plot()");
  await page.locator(".view img").evaluate((image) => image.decode());
  await reader.assertAccessible();
});

test("a cut table says so, and any row can be reached under its header", async () => {
  await reader.visitRun(run, "/files?path=rows.csv");
  await reader.sees(".notice", "This is cut before row");
  await goTo("row", 30_001);
  await reader.sees("td", "name 30000");
  assert.deepEqual(await reader.texts(".sheet tr > *"), [
    "1",
    "id",
    "name",
    "30001",
    "30000",
    "name 30000",
  ]);
  await reader.assertAccessible();
});

test("a link lands on a finding far into a file", async () => {
  await reader.visitRun(run, `/files?path=large.txt&line=${FINDING_LINE}`);
  await reader.sees(".code > div:has(.wanted .gutter[data-number='450000']) .in-place", "active.");
  await goTo("line", 499_999);
  await reader.sees(".wanted:has([data-number='499999'])", "this is line 499999");
});

test("a line that is longer than a part goes on in the next", async () => {
  await reader.visitRun(run, "/files?path=one-line.txt");
  await reader.clicks(".onward", "next part");
  await reader.sees(".line:has([data-number='1'])", /^the end$/);
});

test("the filter names the archives that it did not search", async () => {
  await page.getByLabel("Filter the files").fill("needle");
  await reader.sees(".tree", "Not searched: bundle.zip");
  await reader.assertAccessible();
  await reader.clicks(".more-row", "Search 1 more archive");
  await reader.sees(".tree-name", "bundle.zip!/needle.txt");
  assert.equal(await page.locator(".tree .remark").count(), 0);
});

test("a long log has its true line numbers", async () => {
  const job = await gate.remote(token, ["run", "--policy", "samples", "--", "seq", "50000"]);
  await reader.visitRun(job, "/logs");
  await reader.sees(".line:has([data-number='50000'])", "50000");
  await goTo("line", 1234);
  await reader.sees(".wanted:has([data-number='1234'])", "1234");
  await reader.assertAccessible();
});
