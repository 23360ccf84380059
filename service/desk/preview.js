// One held file, shown inertly. A picture is the only thing that is not drawn as text.
/** @import {Child} from "./dom.js" */
/** @import {Entry} from "./tree-model.js" */
/** @import {Preview, Run} from "./types.js" */
import { getPreview } from "./api.js";
import { codeView, linesOf } from "./code.js";
import { csvTable } from "./csv.js";
import { fill, h, name } from "./dom.js";
import { findingInPlace } from "./findings.js";
import { count, sentence, size } from "./format.js";
import { colourJson, indentJson } from "./json.js";
import { typeOf } from "./records.js";
import { fileAddress } from "./router.js";
import { isInput, membersOf, pathOf } from "./tree-model.js";
import { awaited, blank, button, copyButton, digest, folded, notice } from "./widgets.js";

export const MOST_BYTES = 8 * 1024 * 1024;
const FIRST_BYTES = 128 * 1024;

/** The first row of the hex dump of a PNG, JPEG, GIF or WebP. */
const PICTURE = /^0+ +(89 50 4e 47|ff d8 ff|47 49 46 38|52 49 46 46( ..){4} 57 45 42 50)/;

/**
 * @typedef {{line: number | null, mayRead: boolean, onArchive: () => void}} Options
 * @typedef {[label: string, draw: () => Child]} Mode
 */

/** @param {Run} run @param {Entry} entry */
function picture(run, entry) {
  return awaited(async () => {
    const { text } = await getPreview(run, entry.path, { as: "picture" });
    if (!/^data:image\/(png|jpeg|gif|webp);base64,/.test(text))
      throw new Error("This is not a picture");
    const image = h("img", { src: text, alt: `The picture in ${entry.name}` });
    const isSound = await image.decode().then(
      () => true,
      () => false,
    );
    return isSound
      ? h(
          "figure.picture",
          image,
          h("figcaption", `${image.naturalWidth} × ${image.naturalHeight}`),
        )
      : blank("warning", "The browser cannot draw this picture", "Its bytes are under Hex.");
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

/**
 * The ways to see a file, the best first.
 * @param {Run} run
 * @param {Entry} entry
 * @param {Preview} preview
 * @param {number | null} line
 * @returns {Mode[]}
 */
function modesOf(run, entry, preview, line) {
  const { kind, text } = preview;
  if (kind === "archive") return [["Members", () => memberList(run, entry, preview)]];
  if (kind === "link")
    return [
      ["Link", () => h("p.nothing", "A link to ", h("span.mono", name(text.replace(/\n$/, ""))))],
    ];
  if (preview.size === 0) return [["Text", () => h("p.nothing", "This file is empty.")]];
  if (kind === "binary") {
    /** @type {Mode} */
    const hex = ["Hex", () => h("pre.hex", { tabindex: 0 }, text)];
    return PICTURE.test(text) ? [["Picture", () => picture(run, entry)], hex] : [hex];
  }
  const extension = /\.(\w+)(\.(gz|bz2|xz|zst))?$/.exec(entry.name.toLowerCase())?.[1] ?? "";
  const isJson =
    /^(json|jsonl|ndjson|geojson|ipynb|sarif)$/.test(extension) ||
    entry.artifact?.media_type === "application/json";
  const colour = isJson ? colourJson : undefined;
  /** @type {Mode[]} */
  const modes = [
    ["Text", () => codeView(linesOf(text), { findings: entry.findings, line, colour })],
  ];
  const indented = isJson && indentJson(text);
  if (indented && indented.trimEnd() !== text.trimEnd())
    modes.unshift(["Indented", () => codeView(linesOf(indented), { colour })]);
  if (extension === "csv" || extension === "tsv")
    modes.unshift(["Table", () => csvTable(text, extension, entry.findings)]);
  return line ? modes.reverse() : modes;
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

/**
 * What the reader is not seeing.
 * @param {Preview} preview
 * @param {HTMLElement | false} more
 */
function caveats({ notes, masked, cut, shown, size: whole }, more) {
  return [
    notes.map((note) => notice(name(note))),
    masked > 0 && notice(sentence(`${count(masked, "secret")} masked with asterisks.`)),
    cut && notice(`Only the first ${size(shown)} of ${size(whole)} is shown. `, more),
  ];
}

/** @param {Run} run @param {Entry} entry @param {Options} options @param {HTMLElement} switcher */
function content(run, entry, { line, onArchive }, switcher) {
  const place = h("div");
  /** @param {number} limit */
  async function load(limit) {
    const preview = await getPreview(run, entry.path, { limit: `${limit}` });
    const further = Math.min(limit * 8, MOST_BYTES);
    const lacksLine =
      line && preview.cut && preview.kind === "text" && linesOf(preview.text).length <= line;
    if (lacksLine && further > limit) return load(further);
    if (preview.kind === "archive") onArchive();
    const body = h("div");
    offerModes(modesOf(run, entry, preview, line), switcher, body);
    const isPicture = preview.kind === "binary" && PICTURE.test(preview.text);
    const told = caveats(preview, further > limit && button("Load more", () => show(further)));
    return isPicture ? [body, h("div.hex-only", told)] : [h("div", told), body];
  }
  const show = (/** @type {number} */ limit) =>
    fill(
      place,
      awaited(() => load(limit)),
    );
  show(FIRST_BYTES);
  return place;
}

/** @param {Entry} entry @param {boolean} mayRead */
function whyNotShown({ artifact, kind }, mayRead) {
  if (kind === "folder") return "This is a folder.";
  if (artifact?.purged) return "This held a declared secret, so its bytes were not kept.";
  if (artifact?.retention?.state === "expired")
    return "Its bytes have expired. The records remain.";
  return !mayRead && "Only a reviewer or an admin can read held files.";
}

/** @param {Run} run @param {Entry} entry @param {Options} options */
export function previewPane(run, entry, options) {
  const { artifact } = entry;
  const switcher = h("div.switcher", { role: "group", "aria-label": "View" });
  const why = whyNotShown(entry, options.mayRead);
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
          isInput(entry) && h("span", "An input, which is neither checked nor released"),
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
