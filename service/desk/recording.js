// Sends one decision, bound to what the page showed, and finds out what became of it.
/** @import {Choice} from "./choices.js" */
/** @import {Run, Session} from "./types.js" */
import { ApiError, act, getRow, getRun } from "./api.js";
import { sentence } from "./format.js";

/**
 * @typedef {{choice: Choice, reason: string, pilot: boolean}} Decision
 * @typedef {Pick<Run, "run_id" | "attempt_id" | "version">} Seen
 * @typedef {{fate: "recorded", run: Run, text: string}
 *   | {fate: "refused" | "unknown", run?: undefined, text: string}} Result
 */

/** A proxy may give up on a request that the server is still about to carry out. */
const LOOKS_AFTER_MS = [0, 500, 1500];
const LATE_LOOKS = 150;
const LATE_PAUSE_MS = 2000;

/** @param {number} ms */
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** @param {Decision} decision @param {Seen} seen @param {Session} session */
function send({ choice, reason, pilot }, seen, session) {
  return act(seen, choice.route, {
    version: seen.version,
    actor: session.name,
    decision: choice.decision,
    reason: reason || undefined,
    pilot: pilot || undefined,
    ...choice.body,
  });
}

/** The run once it has moved on, or else as the last look found it. @param {Seen} seen */
async function lookAgain(seen) {
  let run = null;
  for (const pauseMs of LOOKS_AFTER_MS) {
    await sleep(pauseMs);
    run = await getRun(seen.attempt_id).catch(() => null);
    if (run && run.version !== seen.version) break;
  }
  return run;
}

/**
 * @param {Decision} decision
 * @param {Seen} seen
 * @param {Session} session
 * @param {string} trouble what came in place of an answer
 * @returns {Promise<Result>}
 */
async function findOut({ choice, reason }, seen, session, trouble) {
  const run = await lookAgain(seen);
  if (!run || run.version === seen.version) {
    const doubt = run ? "Not recorded so far, but it may yet be." : "This may have been recorded.";
    return {
      fate: "unknown",
      text: `${doubt} ${trouble} Sending it again cannot record it twice.`,
    };
  }
  return choice.showsIn(run, session.name, reason)
    ? { fate: "recorded", run, text: "The answer was lost, but the run shows it as recorded." }
    : { fate: "refused", text: `Not recorded: the run has changed in another way. ${trouble}` };
}

/**
 * A refusal may be of a choice's sequel, after the choice itself was recorded.
 * @param {ApiError} error
 * @param {Choice} choice
 * @param {Seen} seen
 */
async function isPlainRefusal({ status }, choice, seen) {
  if (status < 400 || status >= 500) return false;
  return !choice.sequel || (await getRow(seen.run_id).catch(() => null))?.version === seen.version;
}

/**
 * @param {Decision} decision
 * @param {Seen} seen
 * @param {Session} session
 * @returns {Promise<Result>}
 */
export async function record(decision, seen, session) {
  try {
    return { fate: "recorded", run: await send(decision, seen, session), text: "" };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const trouble = `${sentence(error.message)}.`;
    if (!(await isPlainRefusal(error, decision.choice, seen)))
      return findOut(decision, seen, session, trouble);
    const remedy = error.remedy ? ` ${sentence(error.remedy)}.` : "";
    return { fate: "refused", text: `Not recorded. ${trouble}${remedy}` };
  }
}

/**
 * Watches for five minutes whether a decision of unknown fate arrives after all.
 * @param {Decision} decision
 * @param {Seen} seen
 * @param {Session} session
 * @param {AbortSignal} signal
 * @returns {Promise<Result | null>}
 */
export async function awaitLate({ choice, reason }, seen, session, signal) {
  for (let looks = 0; looks < LATE_LOOKS && !signal.aborted; looks++) {
    await sleep(LATE_PAUSE_MS);
    const row = await getRow(seen.run_id).catch(() => null);
    if (!row || row.version === seen.version) continue;
    const run = await getRun(seen.attempt_id).catch(() => null);
    if (!run) continue;
    const isThere = !signal.aborted && choice.showsIn(run, session.name, reason);
    return isThere ? { fate: "recorded", run, text: "It arrived late, and is recorded." } : null;
  }
  return null;
}
