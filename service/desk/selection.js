// The runs that are ticked in a list, and the bar that acts on them.
/** @import {Choice} from "./choices.js" */
/** @import {Summary, Visit} from "./types.js" */
import { openBatch } from "./batch.js";
import { ACCEPT, DEFER, REJECT, VERIFY, WITHDRAW, bar } from "./choices.js";
import { fill, h } from "./dom.js";
import { count } from "./format.js";
import { button } from "./widgets.js";

const CHOICES = [ACCEPT, DEFER, REJECT, VERIFY, WITHDRAW];

export class Selection {
  /** Each run as its row showed it when it was ticked. @type {Map<string, Summary>} */
  #runs = new Map();
  /** @type {Map<HTMLInputElement, Summary[]>} */
  #boxes = new Map();
  #dropped = 0;
  bar = h("section.dock.selection", { "aria-label": "Selection", hidden: true });

  /** @param {Visit} visit @param {() => Promise<unknown>} reload called after deciding */
  constructor({ session, signal }, reload) {
    this.session = session;
    this.signal = signal;
    this.reload = reload;
  }

  /** @param {Choice} choice @param {Summary} run */
  #allows(choice, run) {
    return !bar(choice, run, this.session);
  }

  /** A box for those of `runs` that something can be done to. @param {Summary[]} runs @param {string} label */
  box(runs, label) {
    const open = runs.filter((run) => CHOICES.some((choice) => this.#allows(choice, run)));
    if (open.length === 0) return h("span.pick");
    /** @type {() => void} */
    const onchange = () => this.#set(open, input.checked);
    const input = h("input", { type: "checkbox", "aria-label": label, onchange });
    this.#boxes.set(input, open);
    this.#tick(input, open);
    return h("label.pick", input);
  }

  /** Each opens a summary, and records nothing yet. @param {Summary[]} runs @param {Choice[]} choices */
  buttons(runs, choices) {
    const batch = { runs, session: this.session, signal: this.signal };
    const done = () => {
      this.#set(runs, false);
      this.reload().catch(() => {});
    };
    return choices
      .filter((choice) => runs.some((run) => this.#allows(choice, run)))
      .map((choice) => button(`${choice.label}…`, () => openBatch({ ...batch, choice }, done)));
  }

  /** Before a list is drawn again. A run that has changed is no longer the one that was ticked. @param {Summary[]} runs */
  keepOnly(runs) {
    const listed = new Map(runs.map((run) => [run.attempt_id, run.version]));
    for (const [id, { version }] of this.#runs) {
      if (listed.get(id) === version) continue;
      this.#runs.delete(id);
      this.#dropped++;
    }
    this.#boxes.clear();
    this.#draw();
  }

  /** @param {Summary[]} runs @param {boolean} isTicked */
  #set(runs, isTicked) {
    for (const run of runs) {
      if (isTicked) this.#runs.set(run.attempt_id, run);
      else this.#runs.delete(run.attempt_id);
    }
    this.#dropped = 0;
    this.#draw();
  }

  /** @param {HTMLInputElement} input @param {Summary[]} runs */
  #tick(input, runs) {
    const ticked = runs.filter((run) => this.#runs.has(run.attempt_id)).length;
    input.checked = ticked === runs.length;
    input.indeterminate = ticked > 0 && ticked < runs.length;
  }

  #draw() {
    const runs = [...this.#runs.values()];
    for (const [input, covered] of this.#boxes) this.#tick(input, covered);
    this.bar.hidden = runs.length + this.#dropped === 0;
    fill(
      this.bar,
      h("strong", `${count(runs.length, "run")} selected`),
      this.buttons(runs, CHOICES),
      this.#dropped > 0 &&
        h(
          "span.alarm",
          { role: "alert" },
          `Unselected ${count(this.#dropped, "run")} that changed.`,
        ),
      h(
        "span.end",
        button("Clear", () => this.#set(runs, false)),
      ),
    );
  }
}
