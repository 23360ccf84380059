// One decision on many runs: a summary, one reason, and a bound request for each run.
/** @import {Choice} from "./choices.js" */
/** @import {Decision, Result} from "./recording.js" */
/** @import {Session, Summary} from "./types.js" */
import { batchCautions, batchSummary } from "./batch-summary.js";
import { VERIFY, bar } from "./choices.js";
import { DecisionForm, command } from "./decision-form.js";
import { fill, h } from "./dom.js";
import { count, digits } from "./format.js";
import { addToJournal, fateDot, quoted, runLink } from "./journal.js";
import { record } from "./recording.js";
import { causeList } from "./run-row.js";
import { groupBy, lookOf } from "./runs.js";
import { button, disclosure, folded, labelChips, prose, stateBadge } from "./widgets.js";

/**
 * @typedef {{choice: Choice, runs: Summary[], session: Session, signal: AbortSignal}} Batch
 * @typedef {{row: Summary, fate: Result["fate"], text: string, state?: string}} Line
 */

const AT_ONCE = 4;
const ROWS_AT_FIRST = 50;

/** Its link opens beside the summary, which would otherwise be lost. @param {Summary} run */
function coveredRow(run) {
  const link = runLink(run, run.policy);
  link.target = "_blank";
  return h(
    "li",
    link,
    h("span.muted", causeList(run, false)),
    h("span.end", labelChips(run.labels)),
  );
}

/** @param {Line} line */
function resultRow({ row, fate, text, state }) {
  return h(
    "li",
    fateDot(fate),
    runLink(row, row.policy),
    h("span", prose(text)),
    state && stateBadge(state),
  );
}

/** @param {Line[]} lines */
function states(lines) {
  const labels = lines.map(({ state = "" }) => lookOf(state)[0]);
  return groupBy(labels, String).map((alike) => ` ${alike[0]}: ${digits(alike.length)}.`);
}

/** Those that failed come first, and are in view. @param {Decision} decision @param {Line[]} lines */
function report({ choice, reason }, lines) {
  const recorded = lines.filter(({ fate }) => fate === "recorded");
  const failed = lines.filter(({ fate }) => fate !== "recorded");
  const list = (/** @type {Line[]} */ some, /** @type {number} */ first) =>
    folded(h("ul.batch-runs"), some, resultRow, first);
  addToJournal(
    failed[0]?.fate ?? "recorded",
    `${choice.done} ${failed.length > 0 ? `${digits(recorded.length)} of ` : ""}`,
    `${count(lines.length, "run")}${reason ? ":" : "."}`,
    quoted(reason),
    choice === VERIFY && states(recorded),
    failed.length > 0 && list(failed, 5),
    recorded.length > 0 && disclosure("List them", () => list(recorded, ROWS_AT_FIRST)),
  );
}

/**
 * @param {Decision} decision
 * @param {Batch} batch its signal stops the runs that have not been sent
 * @param {(finished: number) => void} progress
 */
async function recordAll(decision, { runs, session, signal }, progress) {
  /** @type {Line[]} */
  const lines = runs.map((row) => ({ row, fate: "refused", text: "Not sent: this was stopped." }));
  const waiting = lines.values();
  let finished = 0;
  async function work() {
    for (const line of waiting) {
      if (signal.aborted) return;
      const { fate, text, run } = await record(decision, line.row, session);
      Object.assign(line, { fate, text, state: run?.state });
      progress(++finished);
    }
  }
  // The server turns away more rounds at once than it has workers.
  await Promise.all(Array.from({ length: decision.choice === VERIFY ? 1 : AT_ONCE }, work));
  return lines;
}

class BatchDialog {
  closing = new AbortController();
  leave = button("Cancel", () => this.element.close());

  /** @param {Batch} batch @param {() => void} done */
  constructor(batch, done) {
    const { choice, session } = batch;
    const runs = batch.runs.filter((run) => !bar(choice, run, session));
    const bars = batch.runs.flatMap((run) => bar(choice, run, session) ?? []);
    const subject = count(runs.length, "run");
    this.batch = { ...batch, runs, signal: this.closing.signal };
    this.done = done;
    this.form = new DecisionForm({
      choices: [],
      chosen: choice,
      subject,
      record: this.record.bind(this),
    });
    this.footer = h("div.dock", this.form.element);
    this.element = h(
      "dialog.batch",
      { "aria-labelledby": "batch-title" },
      h("div.batch-head", h("h2", { id: "batch-title" }, command(choice, subject)), this.leave),
      h(
        "div.batch-body",
        h("div.batch-cautions", batchCautions(runs, bars)),
        batchSummary(runs),
        folded(h("ul.batch-runs"), runs, coveredRow, ROWS_AT_FIRST),
      ),
      this.footer,
    );
  }

  /** @param {Decision} decision */
  async record(decision) {
    const total = this.batch.runs.length;
    const meter = h("progress", { max: total, value: 0, "aria-label": "Progress" });
    const words = h("span", `0 of ${digits(total)}`);
    fill(this.leave, "Stop");
    fill(this.footer, h("p.progress", meter, words));
    const lines = await recordAll(decision, this.batch, (finished) => {
      meter.value = finished;
      fill(words, `${digits(finished)} of ${digits(total)}`);
    });
    report(decision, lines);
    this.element.close();
    scrollTo(0, 0);
    this.done();
  }
}

/** @param {Batch} batch @param {() => void} done called once it has been sent */
export function openBatch(batch, done) {
  const { element, form, closing } = new BatchDialog(batch, done);
  batch.signal.addEventListener("abort", () => element.close(), { signal: closing.signal });
  element.addEventListener("close", () => {
    closing.abort();
    element.remove();
  });
  document.body.append(element);
  element.showModal();
  form.focus();
}
