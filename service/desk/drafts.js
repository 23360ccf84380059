// A reason that has been typed and not yet recorded. It outlives a reload, an error and an expired
// session, and ends with the tab. A choice is never kept: it belongs to the page that it was made on.
/** @import {Run} from "./types.js" */

/** @param {Run} run */
const keyOf = (run) => `reason ${run.attempt_id}`;

/** @param {Run} run */
export function loadDraft(run) {
  return sessionStorage.getItem(keyOf(run)) ?? "";
}

/** @param {Run} run @param {string} reason */
export function saveDraft(run, reason) {
  sessionStorage.setItem(keyOf(run), reason);
}

/** @param {Run} run */
export function dropDraft(run) {
  sessionStorage.removeItem(keyOf(run));
}

export function forgetDrafts() {
  sessionStorage.clear();
}
