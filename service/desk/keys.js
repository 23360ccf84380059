// The keyboard. An element asks for a key with `data-key`, and for a turn under j and k with
// `data-row`.
import { findVisible, h } from "./dom.js";
import { button } from "./widgets.js";

const HELP = {
  Anywhere: [
    ["/", "Search"],
    ["u", "Go to the queue"],
    ["j k", "Next and previous run, file or change"],
    ["Esc", "Leave a field"],
    ["?", "Show these keys"],
  ],
  "On a run": [
    ["1 2 3 4", "Evidence, files, changes, logs"],
    ["n p", "Next and previous run in the queue"],
    ["f", "Filter the files"],
    ["↑ ↓ ← →", "Move in the file tree, close and open"],
    ["a d r", "Choose accept or approve, defer, reject or refuse"],
    ["Ctrl+Enter", "Record the decision"],
  ],
};

export function showKeys() {
  const row = (/** @type {string[]} */ [keys, effect]) =>
    h(
      "div",
      h(
        "dt",
        keys.split(" ").map((key) => h("kbd", key)),
      ),
      h("dd", effect),
    );
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog.keys",
    { "aria-label": "Keys" },
    Object.entries(HELP).map(([place, rows]) => [h("h2", place), h("dl.facts", rows.map(row))]),
    button("Close", () => dialog.close()),
  );
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

/** @param {number} step */
function moveRow(step) {
  const rows = findVisible(document, "[data-row]");
  const focused = rows.findIndex((row) => row === document.activeElement);
  const at = focused >= 0 ? focused : rows.findIndex((row) => row.ariaSelected === "true");
  const row = rows[at < 0 ? 0 : at + step];
  row?.focus();
  if (row?.dataset.row === "opens") row.click();
}

/** @param {KeyboardEvent} event */
export function handleKey(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog")) return;
  if (target.matches("textarea, select, input:not([type=radio], [type=checkbox])")) {
    if (event.key === "Escape") target.blur();
    return;
  }
  const [owner] = findVisible(document, `[data-key="${CSS.escape(event.key)}"]`);
  if (owner) {
    owner.focus();
    owner.click();
  } else if (event.key === "j" || event.key === "k") {
    moveRow(event.key === "j" ? 1 : -1);
  } else if (event.key === "?") {
    showKeys();
  } else {
    return;
  }
  event.preventDefault();
}
