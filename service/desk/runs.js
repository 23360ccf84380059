// What the desk knows about states, and reads off a run's report.
/** @import {Finding, Run, Session, Standing, Word} from "./types.js" */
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
export function standingOf({ state, history, authority, outcomes }) {
  const released = outcomes.filter(({ action }) => action === "release");
  return {
    state,
    reason: history.at(-1)?.reason ?? null,
    actor: authority.actor,
    released: released.map(({ destination }) => destination ?? ""),
  };
}

/** @param {Run} run @returns {Word | null} */
export function deferralOf({ state, outcomes }) {
  const last = outcomes.findLast(({ action }) => ["accept", "reject", "defer"].includes(action));
  return state === HELD && last?.action === "defer" ? last : null;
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
