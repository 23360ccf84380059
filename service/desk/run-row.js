// One run in a list. Names wrap and are never cut, since two may differ anywhere.
/** @import {Child} from "./dom.js" */
/** @import {IconName} from "./icons.js" */
/** @import {Selection} from "./selection.js" */
/** @import {Summary} from "./types.js" */
import { causesOf } from "./causes.js";
import { h, name } from "./dom.js";
import { digits } from "./format.js";
import { icon } from "./icons.js";
import { quoted } from "./journal.js";
import { queue } from "./queue.js";
import { runAddress } from "./router.js";
import { isRejectedByReviewer } from "./runs.js";
import { labelChips, stateBadge, warningText, when } from "./widgets.js";

const MOST_NAMES = 3;

/** @param {number} more */
const andMore = (more) => more > 0 && ` and ${digits(more)} more`;

/** @param {string[]} texts */
function someOf(texts) {
  const shown = texts.slice(0, MOST_NAMES);
  return [
    shown.map((text, index) => h("span", index > 0 && ", ", h("span.mono", name(text)))),
    andMore(texts.length - shown.length),
  ];
}

/** @param {Summary} run @param {boolean} namesRule false where a heading does */
export function causeList(run, namesRule) {
  const causes = causesOf(run);
  return causes.map(({ rule, place, count }) =>
    h(
      "span.run-cause",
      (namesRule || causes.length > 1) && [h("code", rule ?? "no oracle"), " "],
      place && h("span.mono", name(place)),
      andMore(count - 1),
    ),
  );
}

/** @param {IconName} picture @param {...Child} text */
function note(picture, ...text) {
  return h(`span.run-note.note-${picture}`, icon(picture), h("span", ...text));
}

/** @param {Summary} run */
function notes({ matched = [], deferral, accepted_by: accepter, released, warnings }) {
  return [
    matched.length > 0 && note("search", "Matched ", someOf(matched)),
    deferral &&
      note(
        "clock",
        "Deferred by ",
        name(deferral.actor),
        " ",
        when(deferral.time),
        ":",
        quoted(deferral.reason ?? ""),
      ),
    accepter && note("person", "Accepted by ", name(accepter)),
    released.length > 0 && note("leave", "Released to ", someOf(released)),
    released.length === 0 && matched.length > 0 && note("leave", "Not released"),
    ...warnings.map((warning) => note("warning", warningText(warning))),
  ];
}

/** @param {Summary} run @param {boolean} isGrouped */
function detail(run, isGrouped) {
  if (causesOf(run).length > 0 && !isRejectedByReviewer(run)) return causeList(run, !isGrouped);
  const isToldElsewhere = isGrouped || (run.state === "manual" && run.accepted_by);
  return !isToldElsewhere && run.reason && name(run.reason);
}

/**
 * @param {Summary} run
 * @param {Selection} selection
 * @param {{isGrouped: boolean}} options a group's heading gives the state and the rule
 */
export function runRow(run, selection, { isGrouped }) {
  const shortId = run.run_id.slice(0, 8);
  return h(
    "li",
    selection.box([run], `Select run ${shortId}`),
    h(
      "a.run-row",
      {
        href: runAddress(run),
        "data-row": run.run_id,
        "data-resume": run.run_id === queue.lastOpened,
      },
      !isGrouped && h("span.run-state", stateBadge(run.state)),
      h(
        "span.run-what",
        h("strong", name(run.policy ?? "default policy")),
        h("span.run-detail", detail(run, isGrouped)),
        notes(run),
      ),
      h("span.run-labels", labelChips(run.labels)),
      h("span.run-actor", name(run.actor), run.actor === selection.session.name && " (you)"),
      h("span.run-id.mono", shortId),
      when(run.created_at),
    ),
  );
}
