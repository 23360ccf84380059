// A view's rows as a table. A cell is text, whatever it begins with.
/** @import {Finding, ViewLine} from "./types.js" */
import { escaped } from "./code.js";
import { h } from "./dom.js";
import { folded } from "./widgets.js";

const CELLS_AT_FIRST = 20_000;
const LONGEST_UNWRAPPED = 32;

/** @param {string} cell */
const isNumber = (cell) => /^[-+]?\d[\d.,]*(e[-+]?\d+|%)?$/i.test(cell);

/** Only a column of long texts is wrapped, so that most rows take one line. @param {string[]} cells */
function columnStyle(cells) {
  const longest = Math.max(0, ...cells.map((cell) => cell.length));
  if (longest > LONGEST_UNWRAPPED) return ".long";
  const filled = cells.filter(Boolean);
  return filled.filter(isNumber).length * 2 > filled.length ? ".number" : "";
}

/** @param {ViewLine[]} rows @param {Finding[]} findings @param {boolean} isNumbered */
export function table(rows, findings, isNumbered) {
  const widest = rows.reduce((most, { cells }) => Math.max(most, cells.length), 0);
  const verdicts = new Map(findings.toReversed().map(({ line, verdict }) => [line, verdict]));
  const isHeader = (/** @type {ViewLine} */ { kind, styles }) =>
    kind === "header" || styles[0] === "strong";
  const sample = rows.slice(0, 200).filter((row) => !isHeader(row));
  const columns = Array.from({ length: widest }, (_, index) =>
    columnStyle(sample.map(({ cells }) => cells[index] ?? "")),
  );

  /** @param {ViewLine} row */
  function draw(row) {
    const { number, cells } = row;
    const verdict = verdicts.get(number);
    return h(
      verdict ? `tr.marked.${verdict.toLowerCase()}` : isHeader(row) ? "tr.names" : "tr",
      isNumbered && h("td.gutter", number > 0 && number),
      columns.map((style, index) =>
        h(`${cells[index] && isHeader(row) ? "th" : "td"}${style}`, escaped(cells[index] ?? "")),
      ),
    );
  }
  const body = h("tbody");
  const headers = isHeader(rows[0]) ? 1 : 0;
  const frame = h(
    "div.sheet",
    { tabindex: 0, role: "group", "aria-label": "Table" },
    h("table", h("thead", rows.slice(0, headers).map(draw)), body),
  );
  return folded(body, rows.slice(headers), draw, Math.min(200, CELLS_AT_FIRST / widest), frame);
}
