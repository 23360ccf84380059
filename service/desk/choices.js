// What a reviewer can do to a run: when it is possible, how it is sent, and the trace that it leaves.
/** @import {Run, Session, Standing} from "./types.js" */
import { AWAITING, HELD, isRejectedByReviewer, isReleasable, isReviewer, lookOf } from "./runs.js";

/**
 * @typedef {object} Choice
 * @property {string} label
 * @property {string} done
 * @property {string} effect
 * @property {string} tone
 * @property {string} [key]
 * @property {string} [command] on the button, where the label and the subject make no sentence
 * @property {string} [prompt] a form that leads with this choice shows only that, until it is used
 * @property {"needed" | "optional" | "none"} reason
 * @property {"review" | "approve" | "rollback" | "reverify" | "settle"} route
 * @property {string} [decision] the route's word for it, if it is a step through the queue
 * @property {object} [body] what else the route is told
 * @property {(run: Run) => string} [sequel] how the work went that follows its recording
 * @property {(run: Standing) => boolean} fits
 * @property {(run: Run, actor: string, reason: string) => boolean} showsIn
 */

/** @param {string} action @returns {Choice["showsIn"]} */
const asOutcome = (action) => (run, actor, reason) => {
  const last = run.outcomes.findLast((each) => each.actor === actor && each.action === action);
  return last?.reason === reason;
};

/** @param {string} decision @returns {Omit<Choice, "label" | "done" | "effect" | "tone">} */
const review = (decision) => ({
  route: "review",
  decision,
  reason: "needed",
  fits: ({ state }) => state === HELD,
  showsIn: asOutcome(decision),
});

/** @param {"approve" | "refuse" | "send_back" | "defer"} decision @returns {ReturnType<review>} */
const approval = (decision) => ({
  route: "approve",
  decision,
  reason: decision === "approve" ? "optional" : "needed",
  fits: ({ state }) => state === AWAITING,
  showsIn: ({ authority }, actor) =>
    authority[decision === "approve" ? "approval" : "refusal"]?.actor === actor &&
    authority.sent_back === (decision === "send_back"),
});

/** @type {Choice} */
export const ACCEPT = {
  ...review("accept"),
  label: "Accept",
  done: "Accepted",
  key: "a",
  tone: "decided",
  effect: "These bytes can then be released, on your word. UNKNOWN stays UNKNOWN.",
};

/** @type {Choice} */
export const DEFER = {
  ...review("defer"),
  label: "Defer",
  done: "Deferred",
  key: "l",
  tone: "plain",
  effect: "What is deferred stays in the queue, marked with your name and reason.",
};

/** @type {Choice} */
export const REJECT = {
  ...review("reject"),
  label: "Reject",
  done: "Rejected",
  key: "r",
  tone: "fail",
  effect: "This is final: what is rejected can never be released.",
};

/** @type {Choice} */
const APPROVE = {
  ...approval("approve"),
  label: "Approve",
  done: "Approved",
  key: "a",
  tone: "decided",
  effect: "The job starts by itself and runs once. Its output is checked like any other.",
};

/** @type {Choice} */
const DEFER_JOB = { ...DEFER, ...approval("defer"), showsIn: DEFER.showsIn };

/** @type {Choice} */
const SEND_BACK = {
  ...approval("send_back"),
  label: "Send back",
  done: "Sent back",
  key: "b",
  tone: "plain",
  effect: "The job does not run. Its maker is asked to edit it as your reason says.",
};

/** @type {Choice} */
const REFUSE = {
  ...approval("refuse"),
  label: "Refuse",
  done: "Refused",
  key: "r",
  tone: "fail",
  effect: "The job does not run.",
};

export const OF_A_HELD_RUN = [ACCEPT, DEFER, REJECT];
export const OF_A_JOB = [APPROVE, DEFER_JOB, SEND_BACK, REFUSE];

/** @type {Choice} */
export const WITHDRAW = {
  label: "Withdraw",
  done: "Withdrew",
  tone: "fail",
  effect: "This is final, and bars any further release. Copies already made stay where they are.",
  prompt: "There is nothing to review. If it turns out to be wrong, withdraw it.",
  route: "rollback",
  reason: "needed",
  fits: (run) => isReleasable(run) || (run.released.length > 0 && run.state !== "rolled_back"),
  showsIn: asOutcome("rollback"),
};

/** @type {Choice} */
export const VERIFY = {
  label: "Verify again",
  done: "Reverified",
  tone: "decided",
  effect: "The checks run again, with today's signatures. Earlier rounds stay on record.",
  route: "reverify",
  reason: "none",
  fits: (run) =>
    run.state === HELD ||
    isReleasable(run) ||
    (run.state === "artifact_rejected" && !isRejectedByReviewer(run)),
  showsIn: (run, actor) =>
    run.state === "artifact_pending" || run.verifications.at(-1)?.actor === actor,
};

/**
 * Why this person cannot make this choice, if that is so.
 * @param {Choice} choice
 * @param {Standing} run
 * @param {Session} session
 */
export function bar(choice, run, session) {
  if (!choice.fits(run)) return `Its state is “${lookOf(run.state)[0]}”.`;
  if (!isReviewer(session))
    return `Deciding takes a reviewer or an admin, and you are signed in as a ${session.role}.`;
  const isOwn = choice.decision && run.actor === session.name;
  return isOwn ? "This is your own run, so somebody else has to decide." : null;
}
