// What became of each decision made in this tab. The newest stays under the bar, on every page.
/** @import {Child} from "./dom.js" */
/** @import {Result} from "./recording.js" */
import { fill, h, name } from "./dom.js";
import { digits } from "./format.js";
import { icon } from "./icons.js";
import { runAddress } from "./router.js";
import { disclosure, when } from "./widgets.js";

/** @type {Record<Result["fate"], [tone: string, icon: import("./icons.js").IconName]>} */
const LOOKS = {
  recorded: ["decided", "check"],
  refused: ["fail", "cross"],
  unknown: ["unknown", "question"],
};

const newest = h("div", { role: "status" });
const earlier = h("ol");
const tally = h("span");
const fold = disclosure(tally, () => earlier);

export const journal = h("section.journal", { "aria-label": "Your decisions" }, newest, fold);

export function clearJournal() {
  fill(newest);
  fill(earlier);
  journal.hidden = fold.hidden = true;
}
clearJournal();

/** @param {Result["fate"]} fate */
export function fateDot(fate) {
  const [tone, picture] = LOOKS[fate];
  return h(`span.dot.${tone}`, icon(picture));
}

/** @param {{run_id: string}} run @param {string | null} policy */
export function runLink(run, policy) {
  const title = name(policy ?? "default policy");
  return h("a", { href: runAddress(run) }, title, " ", h("span.mono", run.run_id.slice(0, 8)));
}

/** @param {string} reason */
export function quoted(reason) {
  return reason && [" ", h("q", name(reason))];
}

/** @param {Result["fate"]} fate @param {...Child} text */
export function addToJournal(fate, ...text) {
  if (newest.firstChild) earlier.prepend(h("li", newest.firstChild));
  fill(newest, h("div.entry", fateDot(fate), h("div", ...text), when(new Date().toISOString())));
  fill(tally, `${digits(earlier.childElementCount)} earlier`);
  fold.hidden = earlier.childElementCount === 0;
  journal.hidden = false;
}
