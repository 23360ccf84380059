// CSV and TSV as a table. A cell is text, whatever it begins with.
/** @import {Finding} from "./types.js" */
import { escaped } from "./code.js";
import { h } from "./dom.js";
import { folded, notice } from "./widgets.js";

const MOST_COLUMNS = 100;

/** @typedef {{line: number, cells: string[]}} Row */

/** Whichever the first line has most of. @param {string} text */
function guessSeparator(text) {
  const header = text.split("\n", 1)[0].replace(/"[^"]*"/g, "");
  return [",", ";", "\t"].sort((a, b) => header.split(b).length - header.split(a).length)[0];
}

/**
 * RFC 4180. A cell that breaks its rules is kept as written.
 * @param {string} text
 * @param {string} separator
 */
function parse(text, separator) {
  const cell = new RegExp(
    `(?:"([^"]*(?:""[^"]*)*)"|([^${separator}\\n]*?))(${separator}|\\r?\\n|$)`,
    "gy",
  );
  /** @type {Row[]} */
  const rows = [];
  let row = null;
  let line = 1;
  for (const [whole, quoted, bare, end] of text.matchAll(cell)) {
    if (!row && whole === "") break;
    if (!row) rows.push((row = { line, cells: /** @type {string[]} */ ([]) }));
    row.cells.push(quoted?.replaceAll('""', '"') ?? bare);
    line += whole.split("\n").length - 1;
    if (end !== separator) row = null;
  }
  return rows;
}

/** @param {string} text @param {string} extension @param {Finding[]} findings */
export function csvTable(text, extension, findings) {
  const rows = parse(text, extension === "tsv" ? "\t" : guessSeparator(text));
  const widest = rows.reduce((most, { cells }) => Math.max(most, cells.length), 0);
  const verdicts = new Map(findings.toReversed().map(({ line, verdict }) => [line, verdict]));
  const isNumber = (/** @type {string} */ cell) => /^[-+]?\d[\d.,]*%?$|^$/.test(cell);
  const columns = Array.from({ length: Math.min(widest, MOST_COLUMNS) }, (_, index) =>
    rows.slice(1, 50).every(({ cells }) => isNumber(cells[index] ?? "")) ? ".number" : "",
  );

  /** @param {Row} row @param {"th" | "td"} tag */
  function draw({ line, cells }, tag) {
    const verdict = verdicts.get(line);
    return h(
      verdict ? `tr.marked.${verdict.toLowerCase()}` : "tr",
      h("td.gutter", line),
      columns.map((style, index) =>
        h(`${cells[index] ? tag : "td"}${style}`, escaped(cells[index] ?? "")),
      ),
    );
  }
  const body = h("tbody");
  const frame = h(
    "div.sheet",
    { tabindex: 0, role: "group", "aria-label": "Table" },
    h("table", h("thead", rows[0] && draw(rows[0], "th")), body),
  );
  return [
    widest > MOST_COLUMNS &&
      notice(`Only the first ${MOST_COLUMNS} columns are shown. Text has them all.`),
    folded(body, rows.slice(1), (row) => draw(row, "td"), 200, frame),
  ];
}
