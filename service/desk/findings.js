// Findings, alone and by the thousand.
/** @import {Child} from "./dom.js" */
/** @import {Finding, Run} from "./types.js" */
import { h, name } from "./dom.js";
import { count, sentence } from "./format.js";
import { fileAddress } from "./router.js";
import { groupBy } from "./runs.js";
import { inputPath, pathOf } from "./tree-model.js";
import { folded, prose, verdictBadge } from "./widgets.js";

/** An oracle's message is in its own words, and may begin with a name. @param {Finding} finding */
function messageOf(finding) {
  const text = finding.rule.startsWith("oracle.")
    ? finding.message
    : prose(sentence(finding.message));
  return [text, finding.waiver && h("span.muted", " Waived: ", name(finding.waiver))];
}

/** @param {Child} message @param {string | false} where @param {string} rule */
function title(message, where, rule) {
  return h(
    "p.finding-title",
    h("span", h("strong.message", message), where && h("span.muted", ` · ${where}`)),
    " ",
    h("code", rule),
  );
}

/** @param {string | null} remedy */
export function remedyLine(remedy) {
  return remedy && h("p.remedy", h("strong", "Remedy "), prose(sentence(remedy)));
}

/** @param {Run} run @param {Finding} finding */
function placeLink(run, finding) {
  const place = name(finding.path.join("!/") + (finding.line ? `:${finding.line}` : ""));
  if (finding.rule === "contract.missing") return h("span.mono", place);
  const path = pathOf(finding.path);
  const readable = finding.rule === "contract.deleted" ? inputPath({ path }) : path;
  return h("a.mono", { href: fileAddress(run, readable, finding.line) }, place);
}

/** @param {Run} run @param {Finding[]} alike findings of one rule, verdict and remedy */
function findingGroup(run, alike) {
  const [first] = alike;
  const areSame = alike.every(
    ({ message, waiver }) => message === first.message && waiver === first.waiver,
  );
  const listed = alike.filter((finding) => !areSame || finding.path.length > 0);
  const item = (/** @type {Finding} */ finding) =>
    h(
      "li",
      finding.path.length > 0 && placeLink(run, finding),
      " ",
      !areSame && h("span.message", messageOf(finding)),
    );
  return h(
    "li.finding",
    verdictBadge(first.verdict),
    h(
      "div",
      title(
        areSame ? messageOf(first) : count(alike.length, "finding"),
        areSame && alike.length > 1 && count(alike.length, "place"),
        first.rule,
      ),
      listed.length > 0 && folded(h("ul.places"), listed, item, 5),
      remedyLine(first.remedy),
    ),
  );
}

/** @param {Run} run @param {Finding[]} findings */
export function findingList(run, findings) {
  const groups = groupBy(findings, ({ verdict, rule, remedy }) => `${verdict} ${rule} ${remedy}`);
  return (
    groups.length > 0 && folded(h("ul.findings"), groups, (alike) => findingGroup(run, alike), 12)
  );
}

/** A finding shown at the file or line that it is about. @param {Finding} finding */
export function findingInPlace(finding) {
  return h(
    `div.finding.in-place.${finding.verdict.toLowerCase()}`,
    verdictBadge(finding.verdict),
    h(
      "div",
      title(messageOf(finding), finding.line ? `line ${finding.line}` : false, finding.rule),
      remedyLine(finding.remedy),
    ),
  );
}
