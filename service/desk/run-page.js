// One run: keeps its page in step with the ledger, and records what is decided on it.
/** @import {Decision, Result} from "./recording.js" */
/** @import {Page, Route, Run, Session, Visit} from "./types.js" */
import { act, getRow, getRun } from "./api.js";
import { VERIFY, bar } from "./choices.js";
import { decisionDock } from "./decision.js";
import { fill, h } from "./dom.js";
import { dropDraft } from "./drafts.js";
import { addToJournal, quoted, runLink } from "./journal.js";
import { poll } from "./poll.js";
import { queue } from "./queue.js";
import { awaitLate, record } from "./recording.js";
import { QUEUE, currentRoute, go, runAddress } from "./router.js";
import { queueSteps, runHead, titleOf } from "./run-head.js";
import { RunTabs } from "./run-tabs.js";
import {
  HELD,
  deedOf,
  deferralOf,
  isMoving,
  isReviewer,
  lookOf,
  newestRound,
  placeOf,
  standingOf,
} from "./runs.js";
import { button, explain, prose } from "./widgets.js";

/** Ends the watch for a decision that may yet arrive, by attempt. @type {Map<string, AbortController>} */
const watches = new Map();

/**
 * Checks grow old without any new record. Only a held run's row carries its warnings.
 * @param {Pick<Run, "attempt_id" | "version" | "state" | "warnings">} run
 */
function stampOf({ attempt_id: id, version, state, warnings }) {
  return `${id} ${version} ${state === HELD ? warnings.length : 0}`;
}

/** @param {Run} was @param {Run} now */
function whatChanged(was, now) {
  const deeds = now.outcomes.slice(was.outcomes.length);
  const changes = [
    now.attempt_id !== was.attempt_id && "It was retried.",
    newestRound(now) > newestRound(was) && `It was verified again: round ${newestRound(now)}.`,
    ...deeds.map((each) => `${[each.actor, deedOf(each), placeOf(each)].join(" ").trim()}.`),
    now.warnings.some((each) => !was.warnings.includes(each)) && "It has a new warning.",
    now.state !== was.state && `It is now “${lookOf(now.state)[0]}”.`,
  ];
  return changes.filter(Boolean).join(" ");
}

/** @param {Run} run @param {Decision} decision @param {Result} result */
function report(run, { choice, reason }, { fate, text, run: now }) {
  const link = runLink(run, run.policy.name);
  if (!now) return addToJournal(fate, `${choice.label} `, link, quoted(reason), ": ", prose(text));
  const round = choice === VERIFY && `round ${newestRound(now)}, “${lookOf(now.state)[0]}”`;
  const detail = round ? ` ${round}` : quoted(reason);
  const rest = [text, choice.sequel?.(now)].filter(Boolean).join(" ");
  addToJournal(fate, `${choice.done} `, link, detail ? ":" : ".", detail, " ", rest);
}

/**
 * A decision whose fate is unknown is watched for, on whatever page, until the next one is sent.
 * @param {Run} run
 * @param {Decision} decision
 * @param {Session} session
 */
async function recordAndReport(run, decision, session) {
  const watch = new AbortController();
  watches.get(run.attempt_id)?.abort();
  watches.set(run.attempt_id, watch);
  /** @param {Result | null} result */
  function conclude(result) {
    if (result) report(run, decision, result);
    if (result?.run && decision.choice !== VERIFY) dropDraft(run);
  }
  const result = await record(decision, run, session);
  conclude(result);
  if (result.fate === "unknown") awaitLate(decision, run, session, watch.signal).then(conclude);
  return result;
}

class RunView {
  head = h("header.run-head");
  steps = h("span.steps");
  dock = h("section");
  /** What the reader has yet to acknowledge. @type {string[]} */
  news = [];
  /** Something is being recorded, whose answer will say how the run stands. */
  isBusy = false;
  /** The run has been decided, so what is shown is out of date. */
  isSpent = false;

  /** @param {Run} run @param {Visit} visit */
  constructor(run, { route, session, signal }) {
    this.run = run;
    this.route = route;
    this.session = session;
    this.signal = signal;
    this.listedAs = stampOf(run);
    this.tabs = new RunTabs(run, session);
    this.element = h("div.run", this.head, this.tabs.nav, this.tabs.panel, this.dock);
    const pauseMs = () => (isMoving(this.run) ? 1000 : 2000);
    poll(() => Promise.all([this.catchUp(), this.tabs.refresh()]), pauseMs, signal);
    queue.addEventListener("change", () => fill(this.steps, queueSteps(this.run)), { signal });
    this.show(run);
  }

  /** The form is made anew, so no choice outlives what it was made on. @param {Run} run */
  show(run) {
    const wasTyping = this.dock.querySelector("textarea:focus");
    this.run = run;
    queue.reconcile(run);
    fill(this.steps, queueSteps(run));
    fill(this.head, runHead(run, this.actions(), this.steps));
    const dock = decisionDock(run, this.session, {
      record: (decision) => this.decide(run, decision),
      news: this.news,
    });
    this.dock.replaceWith(dock);
    this.dock = dock;
    if (wasTyping) dock.querySelector("textarea")?.focus();
    this.tabs.take(run);
    this.tabs.follow(this.route);
  }

  actions() {
    const { run, session } = this;
    const mayCancel =
      isMoving(run) &&
      run.state !== "cancel_requested" &&
      (isReviewer(session) || run.authority.actor === session.name);
    const verify = () => this.decide(run, { choice: VERIFY, reason: "", pilot: false });
    return [
      !bar(VERIFY, standingOf(run), session) && slowButton("Verify again", "Verifying…", verify),
      mayCancel && slowButton("Cancel the run", "Cancelling…", () => this.cancel()),
    ];
  }

  /** @param {Route} route */
  isAt({ parts: [section, id] }) {
    return section === "runs" && [this.route.parts[1], this.run.run_id].includes(id);
  }

  /** @param {Route} route */
  follow(route) {
    if (!this.isAt(route) || this.isSpent) return false;
    this.route = route;
    this.tabs.follow(route);
    return true;
  }

  /** A report grows with its files, so it is fetched only when the run's row has changed. */
  async catchUp() {
    const row = await getRow(this.run.run_id);
    if (!row || [this.listedAs, stampOf(this.run)].includes(stampOf(row))) return;
    const was = this.run;
    const now = await getRun(this.route.parts[1]);
    if (this.isBusy || this.signal.aborted || this.run !== was) return;
    this.listedAs = stampOf(row);
    if (stampOf(now) === stampOf(was)) return;
    this.noteChange(now);
    this.show(now);
  }

  /** A run that is under way is expected to change. @param {Run} now */
  noteChange(now) {
    const isNews = !isMoving(this.run) || this.news.length > 0;
    if (!isNews || stampOf(now) === stampOf(this.run)) return;
    const lead = this.news.length > 0 ? "" : "This run changed while you were reading. ";
    this.news.push(lead + whatChanged(this.run, now));
  }

  /** @param {Run} run as the page showed it @param {Decision} decision */
  async decide(run, decision) {
    // Keys can arrive between a change of address and the event that tells of it.
    if (this.isBusy || !this.isAt(currentRoute())) return;
    this.isBusy = this.dock.inert = true;
    const result = await recordAndReport(run, decision, this.session);
    if (result.run && decision.choice.decision) return this.moveOn();
    const now = result.run ?? (await getRun(this.route.parts[1]).catch(() => run));
    if (!result.run) {
      this.news.push(result.text);
      this.noteChange(now);
    }
    this.isBusy = false;
    if (!this.signal.aborted) this.show(now);
  }

  async cancel() {
    const link = runLink(this.run, this.run.policy.name);
    const now = await act(this.run, "cancel", {}).catch((error) => {
      addToJournal("unknown", "Cancelling ", link, " gave an error: ", explain(error).message);
      return null;
    });
    if (now) addToJournal("recorded", "Asked to cancel ", link, ".");
    if (!this.signal.aborted) this.show(now ?? this.run);
  }

  /** Goes to the next run that still waits, or else to the queue. Deferred ones follow their like. */
  async moveOn() {
    this.isSpent = true;
    const following = queue.after(this.run.run_id, this.session);
    await queue.load().catch(() => {});
    const next = following.find(({ run_id }) => {
      const row = queue.runs[queue.indexOf(run_id)];
      return row && (!row.deferral || deferralOf(this.run));
    });
    if (!this.signal.aborted) go(next ? runAddress(next) : QUEUE);
  }
}

/**
 * A button for one use: the page is drawn again when its work ends.
 * @param {string} label
 * @param {string} meanwhile
 * @param {() => unknown} work
 */
function slowButton(label, meanwhile, work) {
  const element = button(label, () => {
    element.disabled = true;
    fill(element, meanwhile);
    work();
  });
  return element;
}

/** @param {Visit} visit @returns {Promise<Page>} */
export async function runPage(visit) {
  const run = await getRun(visit.route.parts[1]);
  const view = new RunView(run, visit);
  queue.lastOpened = run.run_id;
  return {
    title: `${titleOf(run)} ${run.run_id.slice(0, 8)}`,
    element: view.element,
    follow: (route) => view.follow(route),
  };
}
