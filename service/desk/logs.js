// The fourth tab: what the job and the oracles printed.
/** @import {Log, Run, Verification} from "./types.js" */
import { getLogs } from "./api.js";
import { codeView, linesOf } from "./code.js";
import { fill, h, name } from "./dom.js";
import { goToForm } from "./pager.js";
import { isJobAtWork, newestRound } from "./runs.js";
import { awaited, blank, disclosure, folded, notice, verdictBadge } from "./widgets.js";

/** What went wrong is usually at the end. */
const LAST_LINES = 100;

const STREAMS = /** @type {const} */ ([
  ["stdout", "Standard output"],
  ["stderr", "Standard error"],
]);

/** @param {string[]} lines */
function lastLines(lines) {
  return codeView(lines, { skipped: Math.max(lines.length - LAST_LINES, 0) });
}

/** @param {Log} log */
function logText({ text, problem }) {
  if (problem) return notice(problem);
  if (!text) return h("p.nothing", "Nothing was printed.");
  const lines = linesOf(text);
  const body = h("div", lastLines(lines));
  const go = (/** @type {number} */ line) =>
    fill(body, codeView(lines, { line: Math.min(line, lines.length) }));
  return h("div", lines.length > LAST_LINES && h("div.toolbar", goToForm("line", go)), body);
}

/** @param {Run} run @param {"stdout" | "stderr"} stream @param {string} title */
function streamCard(run, stream, title) {
  const log = run.logs[stream];
  // A run's report has only the end of a log, whose lines could not be given their numbers.
  async function whole() {
    const all = (await getLogs(run)).logs[stream];
    return [
      all.truncated && notice("The job printed more than its log limit, and the rest was dropped."),
      logText(all),
    ];
  }
  const body = log.truncated ? awaited(whole) : logText(log);
  return h("section.card.log", { "aria-label": title }, h("header", h("h2", title)), body);
}

/** What a job has printed so far. It keeps to the end, and holds still while it is scrolled back. */
class LiveStream {
  text = "";
  next = 0;
  drawn = 0;

  /** @param {string} title */
  constructor(title) {
    const waiting = h("p.nothing", "Nothing has been printed yet.");
    this.box = h("div.live", { tabindex: 0 }, waiting);
    const header = h("header", h("h2", title), h("span.muted", "so far"));
    this.element = h("section.card.log", { "aria-label": title }, header, this.box);
  }

  /** @param {Log} log @param {number} from where it starts: two requests may have overlapped */
  take({ text, next, problem }, from) {
    if (problem) return fill(this.box, notice(problem));
    if (from === this.next) Object.assign(this, { text: this.text + (text ?? ""), next });
    // The box is laid out from its end, so its scrollTop is negative anywhere else.
    if (this.drawn === this.text.length || this.box.scrollTop < -1) return;
    this.drawn = this.text.length;
    fill(this.box, lastLines(linesOf(this.text)));
  }
}

/** @param {Run} run */
function liveLogs(run) {
  const [stdout, stderr] = STREAMS.map(([, title]) => new LiveStream(title));
  async function refresh() {
    const from = [stdout.next, stderr.next];
    const { logs } = await getLogs(run, { stdout_from: `${from[0]}`, stderr_from: `${from[1]}` });
    stdout.take(logs.stdout, from[0]);
    stderr.take(logs.stderr, from[1]);
  }
  refresh().catch(() => {});
  return { element: h("div.logs", stdout.element, stderr.element), refresh };
}

/**
 * The `command` oracle keeps its program's streams as evidence.
 * @param {Verification} check
 */
function printedBy({ log, evidence }) {
  return [evidence.stdout, evidence.stderr, log ?? ""].filter(Boolean);
}

/** @param {Run} run */
function oracleLogs(run) {
  const round = newestRound(run);
  const checks = run.verifications.filter(
    (check) => check.round === round && printedBy(check).length > 0,
  );
  return (
    checks.length > 0 &&
    folded(
      h("ul.changes"),
      checks,
      (check, index) =>
        h(
          "li.card.change",
          disclosure(
            [
              verdictBadge(check.verdict),
              h("strong", "Oracle ", name(check.check)),
              h("span.muted.mono", name(check.covered ?? "")),
            ],
            () => printedBy(check).map((text) => codeView(linesOf(text))),
            index < 5,
          ),
        ),
      20,
    )
  );
}

/** @param {Run} run */
export function logsTab(run) {
  if (isJobAtWork(run)) return liveLogs(run);
  const streams = STREAMS.filter(
    ([stream]) => run.logs[stream].text !== null || run.logs[stream].problem,
  );
  const cards = [
    ...streams.map(([stream, title]) => streamCard(run, stream, title)),
    oracleLogs(run),
  ].filter(Boolean);
  const why = run.job.command
    ? "A job's output appears here once it runs."
    : "The files were submitted, so no job was observed.";
  return {
    element: h(
      "div.logs",
      cards.length > 0 ? cards : h("div.card", blank("terminal", "There are no logs", why)),
    ),
  };
}
