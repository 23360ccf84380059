// Somebody at the desk: a browser tab that is watched for anything that should never happen.
import assert from "node:assert/strict";
import axe from "axe-core";

// Only there to end a hang: no test asserts anything about time.
export const PATIENCE_MS = 30_000;

/** Runs in the page. Playwright's own waits look only every half second, which adds up. */
export async function findSoon([selector, text, patienceMs]) {
  const holdsText = ({ textContent }) => text.test?.(textContent) ?? textContent.includes(text);
  for (const deadline = Date.now() + patienceMs; Date.now() < deadline;) {
    const found = [...document.querySelectorAll(selector)].find(
      (element) => element.checkVisibility() && holdsText(element),
    );
    if (found) return found;
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
  throw new Error(`no ${selector} holds ${text}. The page says:\n${document.body.innerText}`);
}

export class Reader {
  #faults = [];
  #expected = [];

  static async open(browser, gate, options = {}) {
    const context = await browser.newContext({
      viewport: { width: 1280, height: 800 },
      ...options,
    });
    context.setDefaultTimeout(PATIENCE_MS);
    return new Reader(await context.newPage(), gate);
  }

  constructor(page, gate) {
    this.page = page;
    this.gate = gate;
    // Chromium reports each breach of the content security policy on the console.
    page.on("console", (message) =>
      this.#faults.push(`${message.text()} ${message.location().url}`),
    );
    page.on("pageerror", (error) => this.#faults.push(error.stack));
    page.on("dialog", (dialog) => this.#faults.push(`a dialog: ${dialog.message()}`));
    page.on("request", (request) => {
      if (!request.url().startsWith(`${gate.url}/`))
        this.#faults.push(`a request to ${request.url()}`);
    });
  }

  /** Chromium also reports each answer that is an error. A test names those that it provokes. */
  expect(pattern) {
    this.#expected.push(pattern);
  }

  assertNoFaults() {
    const faults = this.#faults
      .splice(0)
      .filter((fault) => !this.#expected.some((pattern) => pattern.test(fault)));
    this.#expected = [];
    assert.deepEqual(faults, []);
  }

  async signIn(token) {
    this.expect(/status of 401 .*\/v1\/session$/);
    await this.page.getByLabel("Token").fill(token);
    await this.page.keyboard.press("Enter");
    await this.page.getByRole("button", { name: "Sign out" }).waitFor();
  }

  static async signedIn(browser, gate, token, options) {
    const reader = await Reader.open(browser, gate, options);
    await reader.visit("");
    await reader.signIn(token);
    return reader;
  }

  /** Leaves a picture in `$HOLDGATE_PICTURES`, if that names a folder. */
  async poses(name) {
    const folder = process.env.HOLDGATE_PICTURES;
    if (folder) await this.page.screenshot({ path: `${folder}/${name}.png` });
  }

  async visit(hash) {
    await this.page.goto(`${this.gate.url}/#/${hash}`);
  }

  async visitRun(run, rest = "") {
    await this.visit(`runs/${run.run_id}${rest}`);
    await this.isAt(run);
  }

  isAt(run) {
    return this.sees("main:not([inert]) .run-head", run.run_id);
  }

  /** Waits until a visible element holds this text, to the letter, and gives that element. */
  async sees(selector, text) {
    return this.page.evaluateHandle(findSoon, [selector, text, PATIENCE_MS]);
  }

  async clicks(selector, text) {
    await (await this.sees(selector, text)).click();
  }

  /** The page polls at once when its tab comes back into view, which saves waiting for its turn. */
  looksUp() {
    return this.page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
  }

  texts(selector) {
    return this.page.locator(selector).allTextContents();
  }

  async presses(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** All of axe-core's rules in the light theme, and those on colour again in the dark. */
  async assertAccessible() {
    const { page } = this;
    if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
    const passes = { dark: { runOnly: ["color-contrast", "link-in-text-block"] }, light: {} };
    for (const [colorScheme, options] of Object.entries(passes)) {
      await page.emulateMedia({ colorScheme });
      const found = await page.evaluate(async (options) => {
        const { violations } = await window.axe.run({
          ...options,
          preload: false,
          resultTypes: ["violations"],
        });
        return violations.flatMap(({ id, nodes }) =>
          nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
        );
      }, options);
      assert.deepEqual(found, [], `${page.url()}, ${colorScheme}`);
    }
  }
}
