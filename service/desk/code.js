// Numbered lines of text, with findings beneath the lines that they are about.
/** @import {Child} from "./dom.js" */
/** @import {Finding} from "./types.js" */
import { h, mark } from "./dom.js";
import { findingInPlace } from "./findings.js";
import { digits } from "./format.js";
import { ESCAPE } from "./text.js";
import { button, folded } from "./widgets.js";

const LINES_AT_A_TIME = 1000;
export const LINES_OF_CONTEXT = 20;
const LONGEST_LINE = 4000;

/** @param {string} text */
export function linesOf(text) {
  return text.replace(/\r?\n$/, "").split(/\r?\n/);
}

/** Text from the server, with its escapes picked out. @param {string} text */
export function escaped(text) {
  return mark(text, ESCAPE, (escape) => h("span.escape", escape));
}

/**
 * Minified files have lines that would take seconds to colour.
 * @param {string} text
 * @param {(text: string) => Child} [colour]
 */
export function lineText(text, colour = escaped) {
  if (text.length <= LONGEST_LINE) return h("span.text", colour(text));
  const rest = button(`Show ${digits(text.length - LONGEST_LINE)} more characters`, () =>
    element.replaceWith(h("span.text", text)),
  );
  const element = h("span.text", colour(text.slice(0, LONGEST_LINE)), " ", rest);
  return element;
}

/**
 * @param {string[]} lines
 * @param {object} [options]
 * @param {Finding[]} [options.findings]
 * @param {number | null} [options.line] the one to go to
 * @param {(text: string) => Child} [options.colour]
 * @param {number} [options.first] the number of the first line
 * @param {number} [options.skipped] how many at the top are drawn only on request
 */
export function codeView(lines, { findings = [], line, colour, first = 1, skipped = 0 } = {}) {
  const byLine = Map.groupBy(findings, (finding) => finding.line);
  const wanted = line ? line - first : -1;
  if (wanted < lines.length && wanted >= LINES_AT_A_TIME) skipped = wanted - LINES_OF_CONTEXT;
  /** @param {string} text @param {number} index */
  function draw(text, index) {
    const number = first + skipped + index;
    const here = byLine.get(number) ?? [];
    const row = h("div.line", h("span.gutter", { "data-number": number }), lineText(text, colour));
    if (here.length > 0) row.classList.add("marked", here[0].verdict.toLowerCase());
    if (number === line) {
      row.classList.add("wanted");
      requestAnimationFrame(() => row.scrollIntoView({ block: "center" }));
    }
    return here.length > 0 ? h("div", row, folded(h("div"), here, findingInPlace, 3)) : row;
  }
  const fromTheTop = () => element.replaceWith(codeView(lines, { findings, colour, first }));
  const element = folded(h("div.code"), lines.slice(skipped), draw, LINES_AT_A_TIME);
  if (skipped)
    element.prepend(
      h(
        "button.more",
        { type: "button", onclick: fromTheTop },
        `Show from line ${digits(first)} (${digits(skipped)} above)`,
      ),
    );
  return element;
}
