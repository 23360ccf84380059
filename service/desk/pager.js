// A long file or view, a part at a time, with a way to reach any part of it.
/** @import {Child} from "./dom.js" */
/** @import {Preview} from "./types.js" */
import { fill, h, name } from "./dom.js";
import { count, sentence } from "./format.js";
import { awaited, button, notice } from "./widgets.js";

/** @typedef {{section?: number, line?: number, offset?: number}} Place */

/** @param {string} noun "line" or "row" @param {(number: number) => void} go */
export function goToForm(noun, go) {
  const label = `Go to ${noun}`;
  const input = h("input", {
    type: "number",
    min: 1,
    required: true,
    "aria-label": label,
    placeholder: label,
  });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    go(input.valueAsNumber);
  };
  return h("form.go-to", { onsubmit }, input);
}

/** A line that fills a whole part is left by its offset. @param {Preview} part @returns {Place} */
function placeAfter({ kind, line, next_section, next_line, offset, shown }) {
  if (kind === "view") return { section: next_section, line: next_line };
  return next_line > line ? { line: next_line } : { offset: offset + shown };
}

/** @param {Preview} part */
export function caveats({ notes, masked }) {
  return [
    notes.map((note) => notice(name(sentence(note)))),
    masked > 0 && notice(sentence(`${count(masked, "secret")} masked.`)),
  ];
}

/**
 * @param {object} options
 * @param {(place: Place) => Promise<Preview>} options.load
 * @param {(part: Preview, place: Place) => Child} options.draw
 * @param {(part: Preview, place: Place, go: (place: Place) => void) => Child} options.controls
 * @param {(part: Preview) => string} options.describeCut
 * @param {Place} [start]
 */
export function pager({ load, draw, controls, describeCut }, start = {}) {
  const element = h("div.pager", { tabindex: -1 });
  /** @param {Place[]} trail the places that were visited, with the one to show last */
  async function part(trail) {
    const place = trail[trail.length - 1];
    const preview = await load(place);
    const go = (/** @type {Place} */ next) => move([...trail, next]);
    const onward = () => go(placeAfter(preview));
    const back = trail.length > 1 && button("Back", () => move(trail.slice(0, -1)));
    const tools = [controls(preview, place, go), back, preview.cut && button("Next part", onward)];
    return [
      tools.flat(2).some(Boolean) && h("div.toolbar", ...tools),
      h("div", ...caveats(preview), preview.cut && notice(describeCut(preview))),
      h("div.part", draw(preview, place)),
      preview.cut &&
        h(
          "button.more.onward",
          { type: "button", onclick: onward },
          "It is cut here. Show the next part",
        ),
    ];
  }
  /** @param {Place[]} trail */
  function move(trail) {
    fill(
      element,
      awaited(() => part(trail)),
    );
    element.focus({ preventScroll: true });
    if (element.getBoundingClientRect().top < 0) element.scrollIntoView();
  }
  fill(
    element,
    awaited(() => part([start])),
  );
  return element;
}
