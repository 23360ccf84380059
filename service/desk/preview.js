// One held file, shown inertly. A picture is the only thing that is not drawn as text.
/** @import {Child} from "./dom.js" */
/** @import {Place} from "./pager.js" */
/** @import {Entry} from "./tree-model.js" */
/** @import {Preview, Run} from "./types.js" */
import { getPreview } from "./api.js";
import { LINES_OF_CONTEXT, codeView, linesOf } from "./code.js";
import { fill, h, name } from "./dom.js";
import { findingInPlace } from "./findings.js";
import { digits, size } from "./format.js";
import { colourJson } from "./json.js";
import { caveats, goToForm, pager } from "./pager.js";
import { typeOf } from "./records.js";
import { fileAddress } from "./router.js";
import { asideOf, membersOf, pathOf } from "./tree-model.js";
import { fileView } from "./view.js";
import { awaited, blank, copyButton, digest, folded, notice } from "./widgets.js";

export const MOST_BYTES = 8 * 1024 * 1024;
const PART_BYTES = 128 * 1024;

/** By the server's name for each view. @type {Record<string, string>} */
const VIEW_LABELS = {
  document: "Document",
  json: "Indented",
  markdown: "Rendered",
  notebook: "Notebook",
  pages: "Pages",
  picture: "Picture",
  sheets: "Sheets",
  slides: "Slides",
  table: "Table",
  tables: "Tables",
};

/** The first row of the hex dump of a PNG, JPEG, GIF or WebP. */
const PICTURE = /^0+ +(89 50 4e 47|ff d8 ff|47 49 46 38|52 49 46 46( ..){4} 57 45 42 50)/;

/**
 * @typedef {{line: number | null, mayRead: boolean, onArchive: (isDocument: boolean) => void}} Options
 * @typedef {[label: string, draw: () => Child]} Mode
 */

/** @param {Run} run @param {Entry} entry @param {Place} place @param {string} form */
function readPart(run, entry, place, form = "text") {
  const given = Object.entries({ ...place, limit: PART_BYTES, as: form }).filter(
    ([, value]) => value,
  );
  return getPreview(
    run,
    entry.path,
    Object.fromEntries(given.map(([key, value]) => [key, `${value}`])),
  );
}

/** @param {Run} run @param {Entry} entry @param {() => Child} otherwise */
function picture(run, entry, otherwise) {
  return awaited(async () => {
    const { text } = await getPreview(run, entry.path, { as: "picture" });
    if (!/^data:image\/(png|jpeg|gif|webp);base64,/.test(text))
      throw new Error("This is not a picture");
    const image = h("img", { src: text, alt: `The picture in ${entry.name}` });
    return image
      .decode()
      .then(
        () =>
          h(
            "figure.picture",
            image,
            h("figcaption", `${image.naturalWidth} × ${image.naturalHeight}`),
          ),
        otherwise,
      );
  });
}

/** @param {Run} run @param {Entry} entry @param {Preview} preview */
function memberList(run, entry, preview) {
  return folded(
    h("ul.members"),
    membersOf(preview),
    (member) => {
      const href = fileAddress(run, pathOf([entry.path, member.name]));
      return h(
        "li",
        h(
          "span.mono",
          member.kind === "folder" ? name(member.name) : h("a", { href }, name(member.name)),
          member.target && [" → ", name(member.target)],
        ),
        h("span.muted", member.kind),
        h("span.muted.number", member.kind !== "folder" && size(member.size)),
      );
    },
    200,
  );
}

/** A part that is cut ends within a line, which the next part has whole. @param {Preview} part */
function wholeLines({ text, line, next_line }) {
  return linesOf(next_line > line ? text.slice(0, text.lastIndexOf("\n") + 1) : text);
}

/** @param {Preview} part */
function describeCut({ line, next_line, offset, shown, size: whole }) {
  return next_line > line
    ? `Only lines ${digits(line)} to ${digits(next_line - 1)} are shown, of ${size(whole)} in all.`
    : `Only ${size(shown)} of ${size(whole)} is shown, from byte ${digits(offset)}.`;
}

/**
 * The file as `cat` shows it.
 * @param {Run} run
 * @param {Entry} entry
 * @param {Preview} top its first part
 * @param {number | null} line the one to start at
 */
function plainView(run, entry, top, line) {
  const isJson = top.view === "json" || top.view === "notebook";
  const options = { findings: entry.findings, colour: isJson ? colourJson : undefined };
  const holds = (/** @type {Preview} */ part, /** @type {number} */ wanted) =>
    !part.cut || wanted < part.next_line;

  /** @param {Place} place */
  async function load(place) {
    if (place.offset) return readPart(run, entry, place);
    if (!place.line || place.line === 1 || top.kind !== "text" || holds(top, place.line))
      return top;
    const near = await readPart(run, entry, { line: Math.max(place.line - LINES_OF_CONTEXT, 1) });
    return holds(near, place.line) ? near : readPart(run, entry, place);
  }
  /** @param {Preview} part @param {Place} place */
  function draw(part, place) {
    if (part.kind === "archive") return memberList(run, entry, part);
    if (part.kind === "binary") return h("pre.hex", { tabindex: 0 }, part.text);
    return codeView(wholeLines(part), { ...options, first: part.line, line: place.line });
  }
  /** @type {(part: Preview, place: Place, go: (place: Place) => void) => Child} */
  const controls = (part, _, go) =>
    part.kind === "text" &&
    (top.cut || linesOf(top.text).length > 100) &&
    goToForm("line", (line) => go({ line }));
  return pager({ load, draw, controls, describeCut }, line ? { line } : {});
}

/** @param {Run} run @param {Entry} entry @param {Preview} top @returns {Mode | null} */
function richMode(run, entry, { kind, text, view, size: whole }) {
  const findings = kind === "text" && view === "table" ? entry.findings : [];
  const draw = () => fileView((place) => readPart(run, entry, place, "view"), findings);
  const cannot = () => blank("warning", "This picture cannot be drawn", "Its bytes are under Hex.");
  if (kind === "binary" && PICTURE.test(text) && (whole <= MOST_BYTES || !view))
    return ["Picture", () => picture(run, entry, view ? draw : cannot)];
  return view ? [VIEW_LABELS[view] ?? "View", draw] : null;
}

/**
 * The ways to see a file, the best first.
 * @param {Run} run
 * @param {Entry} entry
 * @param {Preview} top
 * @param {number | null} line
 * @returns {Mode[]}
 */
function modesOf(run, entry, top, line) {
  const { kind, text } = top;
  if (kind === "link")
    return [
      ["Link", () => h("p.nothing", "A link to ", h("span.mono", name(text.replace(/\n$/, ""))))],
    ];
  if (top.size === 0)
    return [["Text", () => h("div", ...caveats(top), h("p.nothing", "This is empty."))]];
  const label = kind === "archive" ? "Members" : kind === "binary" ? "Hex" : "Text";
  /** @type {Mode} */
  const plain = [label, () => plainView(run, entry, top, line)];
  const rich = richMode(run, entry, top);
  if (!rich) return [plain];
  const isIndented = top.view === "json" && /^\s*[[{]\r?\n\s/.test(text);
  return (line && kind === "text") || isIndented ? [plain, rich] : [rich, plain];
}

/** @param {Mode[]} modes @param {HTMLElement} switcher @param {HTMLElement} body */
function offerModes(modes, switcher, body) {
  const buttons = modes.map(([label], index) =>
    h("button", { type: "button", onclick: () => choose(index) }, label),
  );
  /** @param {number} chosen */
  function choose(chosen) {
    buttons.forEach((each, index) => (each.ariaPressed = `${index === chosen}`));
    fill(body, modes[chosen][1]());
  }
  fill(switcher, modes.length > 1 && buttons);
  choose(0);
}

/** @param {Run} run @param {Entry} entry @param {Options} options @param {HTMLElement} switcher */
function content(run, entry, { line, onArchive }, switcher) {
  return awaited(async () => {
    const top = await readPart(run, entry, {});
    if (top.kind === "archive") onArchive(top.view !== null);
    const body = h("div");
    offerModes(modesOf(run, entry, top, line), switcher, body);
    return body;
  });
}

/** @param {Run} run @param {Entry} entry @param {boolean} mayRead */
function whyNotShown(run, { artifact, kind }, mayRead) {
  if (kind === "folder") return "This is a folder.";
  if (artifact?.purged) return "This held a declared secret, so its bytes were not kept.";
  if (artifact && run.retention.state === "expired")
    return "Its bytes have expired. The records remain.";
  return !mayRead && "Only a reviewer or an admin can read held files.";
}

/** @param {Run} run @param {Entry} entry @param {Options} options */
export function previewPane(run, entry, options) {
  const { artifact } = entry;
  const switcher = h("div.switcher", { role: "group", "aria-label": "View" });
  const why = whyNotShown(run, entry, options.mayRead);
  // The finding that was followed here is shown at its line.
  const findings = entry.findings.filter(({ line }) => why || !line || line !== options.line);
  return h(
    "section.preview",
    { "aria-label": "Preview" },
    h(
      "header",
      h(
        "div",
        h("h2.mono", name(entry.path), copyButton(entry.path, "path")),
        h(
          "p.muted.run-meta",
          asideOf(entry) && h("span", asideOf(entry)),
          h("span", artifact ? typeOf(artifact) : "member of an archive"),
          entry.size !== undefined && h("span", size(entry.size)),
          artifact?.sha256 && digest(artifact.sha256),
        ),
      ),
      switcher,
    ),
    entry.copies > 1 &&
      notice(`${entry.copies} files have a path spelled like this, and only one is shown.`),
    findings.length > 0 && folded(h("div"), findings, findingInPlace, 3),
    why ? h("p.nothing", why) : content(run, entry, options, switcher),
  );
}
