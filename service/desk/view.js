// A file's view: lines that the confined reader made of it. Each kind of line has one way to be
// drawn, and none makes a link or loads anything.
/** @import {Child} from "./dom.js" */
/** @import {Place} from "./pager.js" */
/** @import {Finding, Preview, ViewLine} from "./types.js" */
import { escaped, lineText } from "./code.js";
import { h, name } from "./dom.js";
import { digits } from "./format.js";
import { colourJson } from "./json.js";
import { goToForm, pager } from "./pager.js";
import { table } from "./table.js";
import { disclosure, folded } from "./widgets.js";

/** @typedef {{view: string | null, findings: Finding[]}} Context */

const STYLES = new Map([
  ["strong", "strong"],
  ["emphasis", "em"],
  ["code", "code"],
  ["deleted", "del"],
  ["address", "span.address"],
]);

/** Whether its lines are rows, with the numbers that they have in the file. @param {string | null} view */
const hasRows = (view) => view === "table" || view === "tables" || view === "sheets";

/** @param {ViewLine} line */
function spans({ cells, styles }) {
  return cells.map((text, index) => h(STYLES.get(styles[index]) ?? "span", escaped(text)));
}

/** @param {ViewLine} line */
function paragraph(line) {
  const depth = Math.min(Math.trunc(line.depth), 6);
  if (line.kind === "heading") return h(`p.heading.level-${depth}`, spans(line));
  if (line.kind === "remark") return h("p.remark", spans(line));
  const [marker, ...rest] = spans(line);
  return line.kind === "item"
    ? h(`p.item.depth-${depth}`, marker, h("span", rest))
    : h(`p.depth-${depth}`, marker, rest);
}

/** @param {ViewLine} line */
function figure({ picture, cells: [caption] }) {
  const isPng = picture?.startsWith("data:image/png;base64,");
  return h(
    "figure.picture",
    isPng && h("img", { src: picture, alt: caption ? "A picture" : "The page" }),
    caption && h("figcaption", name(caption)),
  );
}

/** @param {ViewLine[]} lines @param {Context} context */
function listing(lines, { view }) {
  if (view === "json") {
    const draw = (/** @type {ViewLine} */ { number, cells }) =>
      h("div.line", h("span.gutter", { "data-number": number }), lineText(cells[0], colourJson));
    return folded(h("div.code"), lines, draw, 1000);
  }
  const text = lines.map(({ cells }) => cells.join("")).join("\n");
  const block = () => h(lines[0].kind === "code" ? "pre.listing" : "pre.printed", escaped(text));
  return view === "pages" ? disclosure("The text of this page", block) : block();
}

/** @param {ViewLine} line */
function familyOf({ kind }) {
  if (kind === "header" || kind === "row") return "table";
  return ["code", "output", "picture", "section"].includes(kind) ? kind : "prose";
}

/** Splits the lines where `starts` says so. @param {ViewLine[]} lines @param {(line: ViewLine, before: ViewLine) => boolean} starts */
function runsOf(lines, starts) {
  /** @type {ViewLine[][]} */
  const runs = [];
  lines.forEach((line, index) => {
    if (index === 0 || starts(line, lines[index - 1])) runs.push([]);
    runs[runs.length - 1].push(line);
  });
  return runs;
}

/** @param {ViewLine[]} lines of one family @param {Context} context @returns {Child} */
function block(lines, context) {
  switch (familyOf(lines[0])) {
    case "section":
      return h("h3", name(lines[0].cells[0]));
    case "table":
      return table(lines, context.findings, hasRows(context.view));
    case "picture":
      return lines.map(figure);
    case "prose":
      return folded(h("div.prose"), lines, paragraph, 1000);
    default:
      return listing(lines, context);
  }
}

/** @param {Preview} part @param {Finding[]} findings */
function sections({ text, view, sections: names }, findings) {
  /** @type {ViewLine[]} */
  const lines = text
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
  const shown =
    view === "document" && names.length === 1
      ? lines.filter(({ kind }) => kind !== "section")
      : lines;
  return h(
    "div.view",
    { "data-view": view },
    runsOf(shown, ({ kind }) => kind === "section").map((section) =>
      h(
        "div.view-section",
        ...runsOf(section, (line, before) => familyOf(line) !== familyOf(before)).map((run) =>
          block(run, { view, findings }),
        ),
      ),
    ),
  );
}

/** @param {Preview} part @param {Place} place @param {(place: Place) => void} go */
function controls({ view, sections: names, cut }, { section = 1, line = 1 }, go) {
  const onchange = (/** @type {{target: HTMLSelectElement}} */ { target }) =>
    go({ section: target.selectedIndex + 1 });
  const choice = h(
    "select",
    { "aria-label": "Start at", onchange },
    names.map((each, index) => h("option", { selected: index + 1 === section }, each)),
  );
  const noun = hasRows(view) ? "row" : view === "json" && "line";
  return [
    names.length > 1 && [choice, h("span.muted", `${digits(section)} of ${digits(names.length)}`)],
    noun && (cut || line > 1) && goToForm(noun, (number) => go({ section, line: number })),
  ];
}

/** @param {Preview} part */
function describeCut({ view, sections: names, next_section, next_line }) {
  const section = names[next_section - 1];
  const line = `${hasRows(view) ? "row" : "line"} ${digits(next_line)}`;
  const place = !section ? line : next_line > 1 ? `${line} of ${section}` : section;
  return `This is cut before ${place}.`;
}

/**
 * @param {(place: Place) => Promise<Preview>} load
 * @param {Finding[]} findings those whose lines are the numbers of its rows
 */
export function fileView(load, findings) {
  return pager({ load, controls, describeCut, draw: (part) => sections(part, findings) });
}
