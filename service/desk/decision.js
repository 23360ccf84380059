// The foot of a run's page: what must be known before deciding, and the form.
/** @import {Choice} from "./choices.js" */
/** @import {Decision} from "./recording.js" */
/** @import {Run, Session} from "./types.js" */
import { OF_A_JOB, OF_A_HELD_RUN, WITHDRAW, bar } from "./choices.js";
import { DecisionForm } from "./decision-form.js";
import { h, name } from "./dom.js";
import { loadDraft, saveDraft } from "./drafts.js";
import { icon } from "./icons.js";
import { quoted } from "./journal.js";
import { chord } from "./keys.js";
import { recalls, settlements } from "./publications.js";
import { AWAITING, deferralOf, hasOutcome, isMoving, standingOf } from "./runs.js";
import { notice, prose, warningText, when } from "./widgets.js";

/**
 * @typedef {object} Hooks
 * @property {(decision: Decision) => unknown} record
 * @property {string[]} news what has happened behind the reader's back. It is emptied once read
 */

/** @param {Run} run */
function nothingToDecide(run) {
  if (isMoving(run)) return "There is nothing to decide yet. This page follows the run.";
  if (run.state === "draft") return "There is nothing to decide: the job has not been started.";
  return run.state === "artifact_rejected" && !hasOutcome(run, "reject")
    ? "A FAIL cannot be accepted. It stands until the same check passes or a waiver covers it."
    : "There is nothing to decide: this attempt can never be released.";
}

/** @param {Run} run @param {string} why */
function noDecision(run, why) {
  const reason = loadDraft(run);
  return h(
    "p.no-decision",
    icon("flag"),
    h("span", why, reason && " You had written:", quoted(reason)),
  );
}

/** @param {Run} run */
function cautions(run) {
  const deferral = deferralOf(run);
  return [
    run.warnings.map((warning) => notice(warningText(warning))),
    deferral &&
      notice(
        name(deferral.actor),
        " deferred this ",
        when(deferral.time),
        ":",
        quoted(deferral.reason ?? ""),
      ),
  ];
}

/**
 * Keys that were meant for the page as it was must not decide on the page as it is. So nothing can
 * be chosen until the reader says that they have read this.
 * @param {string[]} news
 * @param {DecisionForm | null} form
 */
function newsFlash(news, form) {
  function onclick() {
    news.length = 0;
    element.remove();
    if (!form) return;
    form.choices.disabled = false;
    form.draw();
    form.focus();
  }
  if (form) form.choices.disabled = true;
  const key = h("kbd", { "aria-hidden": true }, chord("o"));
  const element = h(
    "div.news",
    icon("warning"),
    h(
      "div",
      { role: "alert" },
      news.map((text) => h("p", prose(text))),
    ),
    h("button.button", { type: "button", "data-key": "o", onclick }, "I have read this", key),
  );
  return element;
}

/** @param {Run} run @param {Choice[]} choices @param {Hooks["record"]} record */
function formFor(run, choices, record) {
  const subject = run.state === AWAITING ? "this job" : "this run";
  const form = new DecisionForm({ choices, subject, record });
  form.reason.value = loadDraft(run);
  form.reason.addEventListener("input", () => saveDraft(run, form.reason.value));
  form.draw();
  return form;
}

/** @param {Run} run @param {Session} session @param {Hooks} hooks */
export function decisionDock(run, session, { record, news }) {
  const standing = standingOf(run);
  const all = [...OF_A_HELD_RUN, ...OF_A_JOB, ...settlements(run), WITHDRAW, ...recalls(run)];
  const fitting = all.filter((choice) => choice.fits(standing));
  const choices = fitting.filter((choice) => !bar(choice, standing, session));
  const form = choices.length > 0 ? formFor(run, choices, record) : null;
  const why = fitting.length > 0 && bar(fitting[0], standing, session);
  return h(
    "section.dock",
    { "aria-label": "Decision" },
    h("div.cautions", news.length > 0 && newsFlash(news, form), ...cautions(run)),
    form?.element ?? noDecision(run, why || nothingToDecide(run)),
  );
}
