// What the desk knows about states, and reads off a run's report.
/** @import {Finding, Run, Session} from "./types.js" */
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
export const DEEDS = {
  accept: "accepted it",
  reject: "rejected it",
  defer: "deferred it",
  exempt: "exempted it from oracles",
  release: "released it",
  rollback: "withdrew it",
};

/** @param {string} state */
export function lookOf(state) {
  return STATES[state] ?? [state, "unknown", "question"];
}

/** @param {Run} run */
export function isMoving(run) {
  return ["approved", "running", "artifact_pending", "cancel_requested"].includes(run.state);
}

/** @param {Run} run */
export function isWaitingToRun(run) {
  return ["draft", AWAITING, "approved"].includes(run.state);
}

/** @param {Run} run */
export function isReleasable(run) {
  return run.state === "verified" || run.state === "manual";
}

/** @param {Run} run @param {string} action */
export function hasOutcome(run, action) {
  return run.outcomes.some((outcome) => outcome.action === action);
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
