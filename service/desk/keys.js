// The keyboard. No key that writing uses is a shortcut, so that prose does nothing outside a field.
// An element asks for Alt and a key with `data-key`, and for a turn under J and K with `data-row`.
import { findVisible, h } from "./dom.js";
import { button, toast } from "./widgets.js";

/** On a Mac, Option alone writes letters. Elsewhere Ctrl+Alt does, as AltGr. */
const IS_MAC = /^(Mac|iP)/.test(navigator.platform);

const CONTROLS = "button, [type=radio], [type=checkbox]";
const FIELDS = `textarea, select, input:not(${CONTROLS})`;

/** @param {string} key as `data-key` has it */
export function chord(key) {
  return `${IS_MAC ? "⌃⌥" : "Alt+"}${key.toUpperCase()}`;
}

/** @type {Record<string, [keys: string[], effect: string][]>} */
const HELP = {
  Anywhere: [
    [[chord("/")], "Search"],
    [[chord("u")], "Go to the queue"],
    [["j", "k"].map(chord), "Next and previous run, file or change"],
    [[chord("x")], "Select the run, in a list"],
    [[chord("?")], "Show these keys"],
  ],
  "On a run": [
    [[chord("1…4")], "Evidence, files, changes, logs"],
    [["n", "p"].map(chord), "Next and previous run in the queue"],
    [[chord("f")], "Filter the files"],
    [["↑", "↓", "←", "→"], "Move in the file tree, close and open"],
  ],
  Deciding: [
    [[chord("a")], "Choose accept or approve"],
    [[chord("l")], "Choose defer, for later"],
    [[chord("b")], "Choose to send a job back"],
    [[chord("r")], "Choose reject or refuse"],
    [["Ctrl+Enter"], "Record the decision"],
    [[chord("o")], "Say that you have read what changed"],
  ],
};

export function showKeys() {
  const row = (/** @type {[string[], string]} */ [keys, effect]) =>
    h(
      "div",
      h(
        "dt",
        keys.map((key) => h("kbd", key)),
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

/** A script can click what a person cannot: a page that is being left. @param {string} selector */
function findUsable(selector) {
  return findVisible(document, selector).filter((element) => !element.closest("[inert]"));
}

/** @param {number} step */
function moveRow(step) {
  const rows = findUsable("[data-row]");
  const focused = rows.findIndex((row) => row === document.activeElement);
  const at = focused >= 0 ? focused : rows.findIndex((row) => row.ariaSelected === "true");
  const row = rows[at < 0 ? 0 : at + step];
  row?.focus();
  if (row?.dataset.row === "opens") row.click();
}

/** @type {Record<string, () => unknown>} */
const COMMANDS = {
  j: () => moveRow(1),
  k: () => moveRow(-1),
  x: () => findUsable("li:focus-within > .pick input")[0]?.click(),
  "?": showKeys,
};

/**
 * On Windows, Alt with the number pad writes characters too.
 * @param {KeyboardEvent} event
 */
function shortcutOf({ altKey, ctrlKey, metaKey, key, code }) {
  if (!altKey || ctrlKey !== IS_MAC || metaKey || code.startsWith("Numpad")) return undefined;
  const meant = /^[a-z/?]$/i.test(key) ? key : /^(?:Key|Digit)(.)$/.exec(code)?.[1];
  return meant?.toLowerCase();
}

/** Whether the keyboard has been steering, with no writing and no click since. */
let isSteering = false;

/** Whether keys have been landing where they mean nothing. Their typist is not watching the page. */
let isLost = false;

/** @param {string} key @param {KeyboardEvent} event */
function runShortcut(key, event) {
  const [owner] = findUsable(`[data-key="${key}"]`);
  isLost = Boolean(document.querySelector("dialog")) || !(owner || COMMANDS[key]);
  isSteering = key in COMMANDS || key === "u";
  if (isLost) return;
  event.preventDefault();
  if (!owner) return COMMANDS[key]();
  if (event.repeat) return;
  if (owner.matches("input")) owner.focus();
  owner.click();
}

/**
 * Space and Enter are prose too. They press what was steered to, and not what a click, a redrawn
 * page or a Tab among lost keys has left the focus on.
 * @param {KeyboardEvent} event
 */
function guardPress(event) {
  const target = /** @type {Element} */ (event.target);
  const isControl = target.matches(CONTROLS);
  const presses = event.key === "Enter" ? isControl || target.matches("a") : isControl;
  if (!presses || (isSteering && !isLost && !event.repeat)) return;
  event.preventDefault();
  if (isSteering && isLost) toast("Nothing was pressed, after stray keys. Press Escape first.");
}

/** An arrow chooses the next radio button, and on other controls only scrolls. @param {KeyboardEvent} event */
function guardArrow(event) {
  const target = /** @type {Element} */ (event.target);
  if (!target.matches(CONTROLS)) isSteering = true;
  else if (target.matches("[type=radio]") && (isLost || !isSteering)) event.preventDefault();
}

/** @param {KeyboardEvent} event */
function write(event) {
  isSteering = false;
  if (event.ctrlKey || document.activeElement?.matches(FIELDS)) return;
  isLost = true;
  toast(`Typing does nothing outside a field. ${chord("?")} lists the keys.`);
}

/** @param {KeyboardEvent} event */
function onKeyDown(event) {
  // Chromium's autofill sends a keydown that has no key.
  if (!event.key) return;
  const shortcut = shortcutOf(event);
  if (shortcut) {
    runShortcut(shortcut, event);
  } else if (event.key === "Escape") {
    isLost = false;
  } else if (event.key === "Tab") {
    isSteering = !(event.altKey || event.ctrlKey || event.metaKey);
  } else if (event.key.startsWith("Arrow")) {
    guardArrow(event);
  } else if (event.key === " " || event.key === "Enter") {
    if (event.ctrlKey || event.metaKey) isSteering = false;
    guardPress(event);
  } else if (/^(.|Dead|Process)$/u.test(event.key) && !event.metaKey) {
    write(event);
  }
}

export function listenToKeys() {
  addEventListener("keydown", onKeyDown, { capture: true });
  addEventListener("keyup", (event) => event.key === " " && guardPress(event), { capture: true });
  addEventListener("pointerdown", () => (isSteering = isLost = false), { capture: true });
}
