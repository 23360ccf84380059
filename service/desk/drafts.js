// A decision that has been typed and not yet recorded. It outlives a reload, an error and an
// expired session, and ends with the tab.
/** @import {Run} from "./types.js" */

/** @typedef {{choice: string, reason: string, pilot: boolean}} Draft */

/** @param {Run} run */
const keyOf = (run) => `draft ${run.attempt_id}`;

/** @param {Run} run @returns {Draft} */
export function loadDraft(run) {
  return {
    choice: "",
    reason: "",
    pilot: false,
    ...JSON.parse(sessionStorage.getItem(keyOf(run)) ?? "{}"),
  };
}

/** @param {Run} run @param {Draft} draft */
export function saveDraft(run, draft) {
  sessionStorage.setItem(keyOf(run), JSON.stringify(draft));
}

/** @param {Run} run */
export function dropDraft(run) {
  sessionStorage.removeItem(keyOf(run));
}

export function forgetDrafts() {
  sessionStorage.clear();
}
