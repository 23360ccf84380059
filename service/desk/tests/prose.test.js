// Ida types prose at random moments, over a slow network, while Joe decides on the same runs.
// The ledger must hold only what she meant. HOLDGATE_SEED picks other rounds, HOLDGATE_ROUNDS more.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Gate, launchBrowser } from "./gate.js";
import { PATIENCE_MS, Reader } from "./reader.js";

const SEED = Number(process.env.HOLDGATE_SEED ?? 1);
const ROUNDS = Number(process.env.HOLDGATE_ROUNDS ?? 240);
/** A round is mostly waiting, so several scenes are played at once, each on a server of its own. */
const SCENES = 4;
const WORDS = "looks right to me|and/or|a|dr|no|up|ok|3 of 4|why?|just ask|é| |\n|\n\n".split("|");
/** The ways in which a reason is sent, or a slip in it corrected. */
const ENDINGS = [
  [],
  ["Control+Enter"],
  ["Control+Enter"],
  ["Tab", "Enter"],
  ["ArrowLeft", "Space"],
];
const KEYS = { accept: "Alt+a", defer: "Alt+l", reject: "Alt+r" };
const ACTIONS = ["accept", "reject", "defer", "defer"];

/** A linear congruential generator, from 0 up to 1. */
function generator(seed) {
  let state = Math.imul(seed, 2654435761);
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

/** Runs in the page. Requests and answers are each held up, in turn, by one of `delays`. */
function addLatency(delays) {
  const { fetch } = window;
  let turn = 0;
  const delay = () => new Promise((resolve) => setTimeout(resolve, delays[turn++ % delays.length]));
  window.fetch = (...request) =>
    delay()
      .then(() => fetch(...request))
      .finally(delay);
}

/** Runs in the page: what Ida sees when she looks up. */
function look() {
  const main = document.querySelector("main");
  const id = main.querySelector(".run-meta .mono")?.textContent;
  return {
    id,
    isBusy: Boolean(document.querySelector("[inert]")) || !location.hash.includes(id ?? ""),
    isOpen:
      Boolean(main.querySelector("[type=radio]:enabled")) &&
      main.textContent.includes("Why it is held"),
    hasNews: Boolean(main.querySelector(".news")),
    earlier: main.querySelectorAll(".outcomes li").length,
    round: Number(
      /Round (\d+)/.exec(main.querySelector("[aria-label=Verifications]")?.textContent)?.[1],
    ),
  };
}

/** Runs in the page: the focus is left where a click would leave it, or nowhere. */
function strayFocus(where) {
  const controls = document.querySelectorAll("main :is(a, button, input, textarea)");
  document.activeElement.blur();
  dispatchEvent(new PointerEvent("pointerdown"));
  controls[Math.floor(where * 1.5 * controls.length)]?.focus();
}

class Scene {
  gate = new Gate({ notes: {} });
  /** What Ida meant to record, by its reason. */
  meant = new Map();
  joesCalls = [];

  constructor(seed) {
    this.random = generator(seed);
  }

  pick = (items) => items[Math.floor(this.random() * items.length)];
  prose = () => `${this.pick(WORDS)} ${this.pick(WORDS)}`;

  async open(browser, rounds) {
    const { gate } = this;
    await gate.serve();
    this.ida = await gate.token("ida", "reviewer");
    this.joe = await gate.token("joe", "reviewer");
    const files = (index) => ({ "a.txt": `${index}\n` });
    this.runs = await gate.submitMany(
      await gate.token("ci", "runner"),
      "notes",
      rounds / 2 + 5,
      files,
    );
    this.reader = await Reader.signedIn(browser, gate, this.ida);
    this.page = this.reader.page;
    await this.page.evaluate(
      addLatency,
      Array.from({ length: 101 }, () => this.random() * 80),
    );
  }

  async joeActs(id) {
    const isReview = this.random() < 0.75;
    const body = isReview ? { decision: this.pick(ACTIONS), reason: "joe" } : {};
    await sleep(this.random() * 150);
    await this.gate.api(this.joe, `runs/${id}/${isReview ? "review" : "reverify"}`, body);
  }

  /** She looks up until there is a run to decide on, reading any news first. */
  async settles() {
    for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(20)) {
      const seen = await this.page.evaluate(look);
      if (seen.isBusy) continue;
      if (seen.isOpen) return seen;
      if (seen.hasNews) await this.reader.presses("Alt+o");
      else await this.opensOldest();
    }
    throw new Error(`no run can be decided. The page says:\n${await this.page.innerText("body")}`);
  }

  async opensOldest() {
    const { runs } = await this.gate.api(
      this.ida,
      "runs?state=succeeded_unverified&order=oldest&limit=1",
    );
    await this.reader.visitRun(runs[0]);
  }

  async rambles() {
    await this.page.keyboard.type(`${this.pick(["l", "a", "r"])}${this.prose()}`);
    await this.reader.presses(...this.pick(ENDINGS));
  }

  async decides(target) {
    const [action, reason] = [this.pick(ACTIONS), `${this.meant.size}: ${this.prose()}.`];
    this.meant.set(reason, { ...target, action });
    await this.reader.presses(KEYS[action], "Control+a");
    await this.page.keyboard.type(reason);
    await this.reader.presses("Control+Enter");
    await sleep(this.random() * 400);
  }

  moves = [
    () => this.page.evaluate(strayFocus, this.random()).then(() => this.rambles()),
    () => this.reader.presses(this.pick(["Alt+n", "Alt+p", "Alt+u"])).then(() => this.rambles()),
    (seen) => this.decides(seen).then(() => this.rambles()),
    // She runs ahead: the second decision is for whichever run comes next, and never for this one.
    (seen) => this.decides(seen).then(() => this.decides({ notId: seen.id })),
  ];

  async play(rounds) {
    for (let round = 0; round < rounds; round++) {
      const seen = await this.settles();
      if (this.random() < 0.3) this.joesCalls.push(this.joeActs(seen.id));
      await this.pick(this.moves)(seen);
    }
    await this.settles();
  }

  /** `earlier` is how many outcomes came before this one. */
  wasMeant(id, { action, decision, reason, round }, earlier) {
    const meant = this.meant.get(reason);
    if (meant?.action !== action || decision === "pilot") return false;
    return meant.notId
      ? meant.notId !== id
      : meant.id === id && meant.round === round && meant.earlier === earlier;
  }

  /** Each of Ida's records, and whether she meant it. She never means to verify again. */
  async audit() {
    await Promise.all(this.joesCalls);
    const records = [];
    for (const { run_id: id } of this.runs) {
      const { outcomes, verifications } = await this.gate.api(this.joe, `runs/${id}`);
      outcomes.forEach((outcome, earlier) => {
        if (outcome.actor === "ida")
          records.push({ id, ...outcome, isMeant: this.wasMeant(id, outcome, earlier) });
      });
      if (verifications.some(({ actor }) => actor === "ida"))
        records.push({ id, action: "reverify" });
    }
    return records;
  }
}

test(`in ${ROUNDS} rounds from seed ${SEED}, the ledger holds only what was meant`, async (t) => {
  const browser = await launchBrowser();
  const scenes = Array.from({ length: SCENES }, (_, index) => new Scene(SEED * SCENES + index));
  t.after(() => browser.close().then(() => Promise.all(scenes.map(({ gate }) => gate.close()))));
  const audits = scenes.map(async (scene) => {
    await scene.open(browser, ROUNDS / SCENES);
    await scene.play(ROUNDS / SCENES);
    return scene.audit();
  });
  const records = (await Promise.all(audits)).flat();
  const accidents = records.filter(({ isMeant }) => !isMeant);
  t.diagnostic(`Ida left ${records.length} records, of which ${accidents.length} by accident`);
  assert.deepEqual(accidents, []);
  assert.ok(records.length > ROUNDS / 8, "a desk that records nothing must not pass");
  for (const { reader } of scenes) {
    reader.expect(/status of 409 /);
    reader.assertNoFaults();
  }
});
