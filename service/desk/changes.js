// The third tab: what differs from the last released run of the same policy.
/** @import {Change, Diff, Run, Session} from "./types.js" */
import { getDiff, hasStatus } from "./api.js";
import { escaped, lineText, linesOf } from "./code.js";
import { fill, h, name } from "./dom.js";
import { count, sentence, size } from "./format.js";
import { address, fileAddress, go, runAddress } from "./router.js";
import { isMoving, isReviewer, isWaitingToRun } from "./runs.js";
import { awaited, blank, disclosure, folded, notice } from "./widgets.js";

const OPEN_AT_FIRST = 12;

/**
 * @typedef {{sign: string, text: string, before?: number, after?: number, twin?: string}} PatchLine
 */

/** @param {string} patch */
function parsePatch(patch) {
  let before = 0;
  let after = 0;
  /** @type {PatchLine[]} */
  const lines = linesOf(patch).map((line) => {
    const sign = line[0];
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    if (hunk || sign === "\\") return { sign: "@", text: line };
    return {
      sign,
      text: line.slice(1),
      before: sign === "+" ? undefined : before++,
      after: sign === "-" ? undefined : after++,
    };
  });
  pairUp(lines);
  return lines;
}

/** Where as many lines came as went, each is compared with its twin. @param {PatchLine[]} lines */
function pairUp(lines) {
  const signs = lines.map(({ sign }) => sign ?? " ").join("");
  for (const { index, 1: gone, 2: come = "" } of signs.matchAll(/(-+)(\++)?/g)) {
    for (let at = index; gone.length === come.length && at < index + gone.length; at++) {
      lines[at].twin = lines[at + gone.length].text;
      lines[at + gone.length].twin = lines[at].text;
    }
  }
}

/**
 * Picks out the words that differ, or all between the first and the last that do.
 * @param {string} text
 * @param {string} twin
 */
function withChangeMarked(text, twin) {
  const [words, others] = [text, twin].map((line) => line.split(/([\s,;:"'()[\]]+)/));
  if (words.length === others.length) {
    return words.map((word, at) =>
      word === others[at] ? escaped(word) : h("mark", escaped(word)),
    );
  }
  const most = Math.min(words.length, others.length);
  let head = 0;
  let tail = 0;
  while (head < most && words[head] === others[head]) head++;
  while (head + tail < most && words.at(-1 - tail) === others.at(-1 - tail)) tail++;
  const part = (/** @type {number} */ from, /** @type {number} */ to) =>
    escaped(words.slice(from, to).join(""));
  return [
    part(0, head),
    h("mark", part(head, words.length - tail)),
    part(words.length - tail, words.length),
  ];
}

/** @param {PatchLine} line */
function patchRow({ sign, text, before, after, twin }) {
  const style = { "+": ".added", "-": ".removed", "@": ".hunk" }[sign] ?? "";
  return h(
    `div.line${style}`,
    h("span.gutter", { "data-number": before }),
    h("span.gutter", { "data-number": after }),
    h("span.sign", sign !== "@" && sign),
    lineText(text, twin === undefined ? escaped : (shown) => withChangeMarked(shown, twin)),
  );
}

/** @param {Change} change */
function recordChanges({ aspects, before, after }) {
  if (!before || !after) return [];
  return [
    aspects.includes("kind") && `It was a ${before.kind}, and is a ${after.kind}.`,
    aspects.includes("mode") &&
      (after.executable ? "It has become executable." : "It is no longer executable."),
    aspects.includes("target") && `It led to ${before.target}, and leads to ${after.target}.`,
  ].filter((text) => text !== false);
}

/** @param {Run} run @param {Change} change @param {number} index */
function changeCard(run, change, index) {
  const { path, aspects, before, after, patch, notes } = change;
  const sizes = [before, after].flatMap((side) => (side?.kind === "file" ? [size(side.size)] : []));
  const summary = [
    h("strong.mono", name(path)),
    aspects.map((aspect) => h(`span.chip.${aspect}`, aspect)),
    h("span.muted.end", sizes.join(" → ")),
  ];
  const body = () => [
    patch && folded(h("div.code"), parsePatch(patch), patchRow, 300),
    h(
      "footer",
      [...recordChanges(change), ...notes.map((note) => `${sentence(note)}.`)].map((text) => [
        name(text),
        " ",
      ]),
      after && h("a", { href: fileAddress(run, path) }, "Read the file"),
    ),
  ];
  const details = disclosure(summary, body, index < OPEN_AT_FIRST);
  details.querySelector("summary")?.setAttribute("data-row", "");
  return h("li.card.change", details);
}

/** @param {Run} run @param {Diff} diff @param {string | null} against */
function changeList(run, { before, changes, unchanged, cut }, against) {
  const other = { run_id: before.split(".")[0] };
  return [
    h(
      "p.comparison",
      h("strong", `${count(changes.length, "file")} changed`),
      `, ${unchanged} the same, against `,
      against ? "run " : "the last released run, ",
      h("a.mono", { href: runAddress(other) }, other.run_id),
    ),
    cut && notice("The differences are too long to show in full. Every changed file is listed."),
    changes.length > 0
      ? folded(h("ul.changes"), changes, (change, index) => changeCard(run, change, index), 100)
      : h(
          "div.card",
          blank("copy", "The files are the same", "Every name, digest and mode matches."),
        ),
  ];
}

/** @param {Run} run @param {string | null} against */
async function compare(run, against) {
  try {
    return changeList(run, await getDiff(run, against), against);
  } catch (error) {
    if (against || !hasStatus(error, 404)) throw error;
    return h(
      "div.card",
      blank(
        "copy",
        "There is nothing to compare with",
        "No other run of this policy has been released.",
      ),
    );
  }
}

/** @param {Run} run @param {Session} session */
export function changesTab(run, session) {
  if (!isReviewer(session))
    return {
      element: h("div.card", blank("shield", "Only a reviewer or an admin can read held files")),
    };
  if (isWaitingToRun(run) || isMoving(run))
    return { element: h("div.card", blank("clock", "There is no output to compare yet")) };
  const field = h("input", {
    "aria-label": "Compare with another run",
    placeholder: "Another run's id",
    spellcheck: "false",
  });
  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    go(address(["runs", run.run_id, "changes"], { against: field.value.trim() }));
  }
  const result = h("div");
  /** @type {string | null | undefined} */
  let shown;
  /** @param {URLSearchParams} query */
  function follow(query) {
    const against = query.get("against");
    if (against !== shown)
      fill(
        result,
        awaited(() => compare(run, against)),
      );
    shown = against;
    field.value = against ?? "";
  }
  return {
    element: h(
      "div.changes-tab",
      h("form.against", { onsubmit }, field, h("button.button", "Compare")),
      result,
    ),
    follow,
  };
}
