// What the desk knows about states, and reads off a run's report.
/** @import {Finding, Outcome, Run, Session, Standing, Word} from "./types.js" */
/** @import {IconName} from "./icons.js" */

export const HELD = "succeeded_unverified";
export const AWAITING = "awaiting_approval";

/**
 * Only `verified` is green: a person's acceptance is not a PASS.
 * @type {Record<string, [label: string, tone: string, icon: IconName]>}
 */
export const STATES = {
  [HELD]: ["Held", "unknown", "pause"],
  [AWAITING]: ["Awaiting approval", "waiting", "clock"],
  verified: ["Verified", "pass", "check"],
  manual: ["Accepted", "decided", "person"],
  artifact_rejected: ["Rejected", "fail", "cross"],
  rolled_back: ["Withdrawn", "fail", "undo"],
  draft: ["Draft", "plain", "file"],
  approved: ["Approved", "waiting", "clock"],
  running: ["Running", "waiting", "clock"],
  artifact_pending: ["Being checked", "waiting", "clock"],
  cancel_requested: ["Cancelling", "plain", "clock"],
  cancelled: ["Cancelled", "plain", "cross"],
  blocked: ["Blocked", "fail", "cross"],
  failed: ["Job failed", "fail", "cross"],
  partial: ["Job failed midway", "fail", "cross"],
  timed_out: ["Timed out", "fail", "clock"],
  killed: ["Killed", "fail", "cross"],
  unknown: ["Lost", "unknown", "question"],
};

/** An outcome's action, in words. @type {Record<string, string>} */
const DEEDS = {
  accept: "accepted it",
  reject: "rejected it",
  defer: "deferred it",
  exempt: "exempted it from oracles",
  release: "released it to",
  rollback: "withdrew it",
  publish: "began to publish it to",
  publish_failed: "found that it did not reach",
  publish_unknown: "could not tell whether it reached",
  recall: "recalled it from",
  recall_failed: "could not recall it from",
};

/** @param {Outcome} outcome */
export function deedOf({ action }) {
  return DEEDS[action] ?? action;
}

/** Where the deed took place, if anywhere. @param {Outcome} outcome */
export function placeOf({ destination, target }) {
  return destination ?? target;
}

/** @param {string} state */
export function lookOf(state) {
  return STATES[state] ?? [state, "unknown", "question"];
}

/** A job that was sent to the service is a draft while it waits for a worker. @param {Run} run */
export function isMoving({ state, authority }) {
  if (state === "draft") return authority.project !== null;
  return ["approved", "running", "artifact_pending", "cancel_requested"].includes(state);
}

/** @param {Run} run */
export function isJobAtWork({ state, job }) {
  return Boolean(job.command) && (state === "running" || state === "cancel_requested");
}

/** @param {Run} run */
export function isWaitingToRun(run) {
  return ["draft", AWAITING, "approved"].includes(run.state);
}

/** @param {{state: string}} run */
export function isReleasable(run) {
  return run.state === "verified" || run.state === "manual";
}

/** @param {Standing} run */
export function isRejectedByReviewer({ state, reason }) {
  return state === "artifact_rejected" && Boolean(reason?.startsWith("rejected by "));
}

/** @param {Run} run @param {string} action */
export function hasOutcome(run, action) {
  return run.outcomes.some((outcome) => outcome.action === action);
}

/** What a list would say of it. @param {Run} run @returns {Standing} */
export function standingOf({ state, history, authority, outcomes, publications }) {
  const released = outcomes.flatMap(({ destination }) => destination ?? []);
  const perhaps = publications.flatMap(({ state, target }) => (state === "unknown" ? target : []));
  return {
    state,
    reason: history.at(-1)?.reason ?? null,
    actor: authority.actor,
    released: [...released, ...perhaps],
  };
}

/** A job's deferral, which is of round 0, ends with its wait for approval. @param {Run} run */
export function lastReview({ state, outcomes }) {
  return outcomes.findLast(
    ({ action, round }) =>
      ["accept", "reject", "defer", "rollback"].includes(action) &&
      (round > 0 || state === AWAITING),
  );
}

/** @param {Run} run @returns {Word | null} */
export function deferralOf(run) {
  const last = lastReview(run);
  return [HELD, AWAITING].includes(run.state) && last?.action === "defer" ? last : null;
}

/** @param {Run} run */
export function newestRound(run) {
  return run.verifications.reduce((newest, { round }) => Math.max(newest, round), 0);
}

/** @param {Finding} finding */
export function blocks(finding) {
  return finding.verdict === "FAIL" || finding.verdict === "UNKNOWN";
}

/** @param {Session} session */
export function isReviewer(session) {
  return session.role === "reviewer" || session.role === "admin";
}

/**
 * The names that no oracle checks, in the report's words: "a, b and 3 more".
 * @param {string} gap a line of `not_covered`
 */
export function withoutOracle(gap) {
  return /^correctness of (.*): the policy names no oracle$/s.exec(gap)?.[1];
}

/**
 * @template T
 * @param {Iterable<T>} items
 * @param {(item: T) => string} keyOf
 * @returns {T[][]} in the order of each group's first item
 */
export function groupBy(items, keyOf) {
  return [...Map.groupBy(items, keyOf).values()];
}
