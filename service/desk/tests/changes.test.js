// The Changes tab, on two releases of a package.
import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { zip } from "./forge.js";
import { Gate, launchBrowser } from "./gate.js";
import { Reader } from "./reader.js";

const MARKUP = "<img src=x onerror=alert(1)>";

const gate = new Gate({ packages: {} });
let browser, reader, old, fresh;

function release(version, manifest, files, encrypted) {
  const members = {
    [`lib-${version}/package.json`]: JSON.stringify(manifest, null, 2),
    [`lib-${version}/same.js`]: "same\n",
    ...files,
  };
  return { [`lib-${version}.zip`]: zip(members, encrypted) };
}

const lines = (word) => Array.from({ length: 30_000 }, (_, at) => `${word} ${at}\n`).join("");

before(async () => {
  [browser] = await Promise.all([launchBrowser(), gate.serve()]);
  const token = await gate.token("ci", "runner");
  const [was, now] = [
    { "a.txt": lines("old"), "inner.zip": zip({ "./deep.txt": "total: 10\n" }), key: "1" },
    { "a.txt": lines("new"), "inner.zip": zip({ "./deep.txt": "total: 12\n" }), key: "2" },
  ];
  const manifest = { dependencies: { left: "2.0.0" }, scripts: { postinstall: MARKUP } };
  old = await gate.submit(
    token,
    "packages",
    release("1.0", { dependencies: { left: "1.0.0" } }, was),
  );
  fresh = await gate.submit(token, "packages", release("1.1", manifest, now, ["key"]));
  reader = await Reader.open(browser, gate);
  await reader.page.goto(gate.signInLink);
  await reader.sees(".who", "operator");
});

afterEach(() => reader.assertNoFaults());

after(async () => {
  await browser?.close();
  await gate.close();
});

test("what matters comes first, and opens to its lines", async () => {
  await reader.visitRun(fresh, `/changes?against=${old.run_id}`);
  await reader.sees(".comparison", "4 files changed, 1 the same");
  assert.deepEqual(await reader.texts(".highlights h2"), [
    "New findings",
    "Install scripts",
    "Dependencies",
    "Not compared",
  ]);
  await reader.sees(".reasons", `added postinstall: ${MARKUP}`);
  await reader.sees(".reasons", "changed left: 1.0.0 → 2.0.0");
  await reader.clicks(".highlights summary", "package.json");
  await reader.sees(".highlights .line.added", "postinstall");
  await reader.assertAccessible();
});

test("a large change is cut, and leaves room for those after it", async () => {
  await reader.sees(".changes .line.added", "total: 12");
  await reader.sees(".changes footer", "cut short");
  await reader.clicks(".notice a", "Show more lines");
  await reader.sees(".changes .more", "of 59,701");
  assert.deepEqual(await reader.texts(".changes-tab .notice"), []);
});

test("the index leads past a long change", async () => {
  await reader.clicks(".change-index button", "deep.txt");
  await reader.sees(".changes summary:focus", "deep.txt");
});

test("a member's link leads to it under Files", async () => {
  await reader.page.locator(".changes > li", { hasText: "deep.txt" }).getByRole("link").click();
  await reader.sees(".preview", "total: 12");
});
