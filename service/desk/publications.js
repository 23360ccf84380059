// Where a run stands with each of its policy's destinations, and what a reviewer can do about that.
/** @import {Choice} from "./choices.js" */
/** @import {IconName} from "./icons.js" */
/** @import {Publication, Run} from "./types.js" */
import { WITHDRAW } from "./choices.js";
import { h, name } from "./dom.js";
import { icon } from "./icons.js";
import { lastReview } from "./runs.js";

/** @type {Record<string, [label: string, tone: string, icon: IconName]>} */
const LOOKS = {
  published: ["Published", "decided", "leave"],
  unknown: ["Unknown", "unknown", "question"],
  absent: ["Not published", "fail", "cross"],
  recalled: ["Recalled", "plain", "undo"],
};

/** What is recorded when a command simply worked. @param {string | null} reason */
export const isRoutine = (reason) => reason === "published" || reason === "withdrawn";

/**
 * An address is whatever a command printed, so it is no link.
 * @param {Run} run
 * @param {Publication} publication
 */
function publicationRow({ outcomes }, { target, state, address, reason }) {
  const last = outcomes.findLast((outcome) => outcome.target === target);
  const [label, tone, picture] = LOOKS[state];
  return h(
    "li",
    h(`span.state.${tone}`, icon(picture), label),
    h("strong", name(target)),
    address && address !== target && h("span.mono", name(address)),
    last?.action === "recall_failed" && h("span.alarm", "Not recalled:"),
    reason && !isRoutine(reason) && h("span.muted", name(reason)),
  );
}

/** @param {Run} run */
export function publicationList(run) {
  const rows = run.publications.map((publication) => publicationRow(run, publication));
  return rows.length > 0 && h("div.publications", h("h3", "Destinations"), h("ul", rows));
}

/** The names of the destinations that may have it, or "". @param {Run} run */
function holders({ publications }) {
  const holding = publications.filter(({ state }) => state === "published" || state === "unknown");
  return holding.map(({ target }) => target).join(", ");
}

/** By the outcome that each leaves. */
const SETTLEMENTS = {
  release: ["It arrived", "published"],
  publish_failed: ["It did not arrive", "absent"],
  recall: ["It was removed by hand", "absent"],
};

/** @param {string} target @param {keyof SETTLEMENTS} action @returns {Choice} */
function settling(target, action) {
  const [label, decision] = SETTLEMENTS[action];
  return {
    label,
    done: `Settled ${target} as ${decision} for`,
    command: `Record it as ${decision}`,
    prompt: `Look at ${target}, and say whether it arrived there.`,
    tone: "decided",
    effect: `It then counts as ${decision} at ${target}, on your word. Nothing is sent or removed.`,
    route: "settle",
    body: { destination: target, decision },
    reason: "needed",
    fits: () => true,
    showsIn: ({ outcomes }, actor, reason) => {
      const last = outcomes.findLast((outcome) => outcome.target === target);
      return last?.action === action && last.actor === actor && last.reason === reason;
    },
  };
}

/** One destination is settled at a time. @param {Run} run */
export function settlements({ publications }) {
  const unknown = publications.find(({ state }) => state === "unknown");
  return unknown
    ? [settling(unknown.target, "release"), settling(unknown.target, "publish_failed")]
    : [];
}

/** @param {Run} run */
function recallResult(run) {
  return holders(run) ? `It may still be at ${holders(run)}.` : "No destination has it any longer.";
}

/** @param {Run} run @returns {Choice[]} */
export function recalls(run) {
  const places = holders(run);
  if (!places) return [];
  const effect = `Each destination is told to remove it: ${places}.`;
  const withRecall = {
    ...WITHDRAW,
    label: "Withdraw and recall",
    effect: `This is final, and bars any further release. ${effect}`,
    body: { remove: true },
    sequel: recallResult,
  };
  if (run.state !== "rolled_back") return [withRecall];
  const kept = run.publications.find(({ state }) => state === "published");
  return [
    {
      ...withRecall,
      label: "Recall",
      done: "Asked to recall",
      prompt: `It is withdrawn, and may still be at ${places}.`,
      effect,
      // The route wants a reason, and keeps only that of the first withdrawal.
      body: { remove: true, reason: lastReview(run)?.reason },
      reason: "none",
      fits: () => true,
      showsIn: ({ outcomes }, actor) =>
        outcomes.slice(run.outcomes.length).some((outcome) => outcome.actor === actor),
    },
    ...(kept ? [settling(kept.target, "recall")] : []),
  ];
}
