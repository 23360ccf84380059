// Sends one decision, bound to what the page showed, and finds out what became of it.
/** @import {Choice} from "./choices.js" */
/** @import {Run, Session} from "./types.js" */
import { ApiError, act, getRun } from "./api.js";
import { sentence } from "./format.js";

/**
 * @typedef {{choice: Choice, reason: string, pilot: boolean}} Decision
 * @typedef {Pick<Run, "attempt_id" | "version">} Seen
 * @typedef {{fate: "recorded", run: Run, text: string}
 *   | {fate: "refused" | "unknown", run?: undefined, text: string}} Result
 */

/** A proxy may give up on a request that the server is still about to carry out. */
const LOOKS_AFTER_MS = [0, 500, 1500];

/** @param {Decision} decision @param {Seen} seen @param {Session} session */
function send({ choice, reason, pilot }, seen, session) {
  return act(seen, choice.route, {
    version: seen.version,
    actor: session.name,
    decision: choice.decision,
    reason: reason || undefined,
    pilot: pilot || undefined,
  });
}

/** The run once it has moved on, or else as the last look found it. @param {Seen} seen */
async function lookAgain(seen) {
  let run = null;
  for (const pauseMs of LOOKS_AFTER_MS) {
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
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
  const again = "It is safe to send it again: it cannot be recorded twice.";
  if (!run) return { fate: "unknown", text: `This may have been recorded. ${trouble} ${again}` };
  if (run.version === seen.version)
    return {
      fate: "refused",
      text: `Not recorded so far: the run is unchanged. ${trouble} ${again}`,
    };
  return choice.showsIn(run, session.name, reason)
    ? { fate: "recorded", run, text: "The answer was lost, but the run shows it as recorded." }
    : { fate: "refused", text: `Not recorded: the run has changed in another way. ${trouble}` };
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
    if (error.status < 400 || error.status >= 500) return findOut(decision, seen, session, trouble);
    const remedy = error.remedy ? ` ${sentence(error.remedy)}.` : "";
    return { fate: "refused", text: `Not recorded. ${trouble}${remedy}` };
  }
}
