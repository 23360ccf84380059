// The hunks of a unified diff, with line numbers and with the words that changed picked out.
import { escaped, lineText, linesOf } from "./code.js";
import { h } from "./dom.js";
import { folded } from "./widgets.js";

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

/** @param {string} patch */
export function patchView(patch) {
  return folded(h("div.code"), parsePatch(patch), patchRow, 300);
}
