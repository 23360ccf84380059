// Small parts that every page uses.
/** @import {Child} from "./dom.js" */
/** @import {IconName} from "./icons.js" */
/** @import {Pairs, Verdict} from "./types.js" */
import { ApiError } from "./api.js";
import { add, fill, h, mark, name } from "./dom.js";
import { ago, digits, moment, sentence } from "./format.js";
import { icon } from "./icons.js";
import { address } from "./router.js";
import { lookOf } from "./runs.js";

/** @type {Record<Verdict, IconName>} */
const VERDICT_ICONS = { PASS: "check", FAIL: "cross", UNKNOWN: "question", NOTE: "note" };

/** @param {Verdict} verdict */
export function verdictBadge(verdict) {
  return h(`span.verdict.${verdict.toLowerCase()}`, icon(VERDICT_ICONS[verdict]), verdict);
}

/** A verdict where there is no room for its name. @param {Verdict} verdict */
export function verdictDot(verdict) {
  const attributes = { role: "img", "aria-label": verdict, title: verdict };
  return h(`span.dot.${verdict.toLowerCase()}`, attributes, icon(VERDICT_ICONS[verdict]));
}

/** @param {string} state */
export function stateBadge(state) {
  const [label, tone, picture] = lookOf(state);
  return h(`span.state.${tone}`, { title: state }, icon(picture), label);
}

/** @param {string} time */
export function when(time) {
  return h("time", { datetime: time, title: moment(time) }, ago(time));
}

export function refreshTimes() {
  for (const time of document.querySelectorAll("time")) fill(time, ago(time.dateTime));
}

/** Holdgate's messages put commands and keys in backticks. @param {string} text */
export function prose(text) {
  return mark(text, /`[^`\n]+`/g, (quoted) => h("code", quoted.slice(1, -1)));
}

/** A warning may begin with the name of a person or a file, whose case matters. @param {string} text */
export function warningText(text) {
  return prose(/^its? /.test(text) ? sentence(text) : text);
}

/** @param {Pairs} labels @param {{linked?: boolean}} [options] */
export function labelChips(labels, { linked } = {}) {
  return Object.entries(labels).map(([key, value]) => {
    const text = [h("span.muted", name(key), "="), name(value)];
    const href = address(["runs"], { q: `${key}=${value}` });
    return linked ? h("a.chip", { href }, text) : h("span.chip", text);
  });
}

/** @param {IconName} picture @param {string} label @param {() => unknown} onclick */
export function iconButton(picture, label, onclick) {
  const attributes = { type: "button", title: label, "aria-label": label, onclick };
  return h("button.icon-button", attributes, icon(picture));
}

/** @param {string} label @param {() => unknown} onclick */
export function button(label, onclick) {
  return h("button.button", { type: "button", onclick }, label);
}

/**
 * Browsers give a clipboard only to HTTPS and loopback.
 * @param {string} text
 * @param {string} what
 */
export function copyButton(text, what) {
  const copy = () =>
    navigator.clipboard.writeText(text).then(
      () => toast(`Copied the ${what}.`),
      () => toast("The browser did not allow copying."),
    );
  return isSecureContext && iconButton("copy", `Copy the ${what}`, copy);
}

/** @param {string} sha256 */
export function digest(sha256) {
  return h(
    "span.digest",
    h("span.mono", { title: sha256 }, sha256.slice(0, 12)),
    copyButton(sha256, "digest"),
  );
}

/** Terms and their values. A term without a value is left out. @param {[string, Child][]} rows */
export function facts(rows) {
  const given = rows.filter(([, value]) => (Array.isArray(value) ? value.length > 0 : value));
  return h(
    "dl.facts",
    given.map(([term, value]) => h("div", h("dt", term), h("dd", value))),
  );
}

/**
 * Draws the first `first` items into `list`, and more on request, so that no run is too large.
 * @template T
 * @param {HTMLElement} list
 * @param {readonly T[]} items
 * @param {(item: T, index: number) => Child} draw
 * @param {number} first
 * @param {HTMLElement} [frame] what holds the list, if the button belongs after that
 */
export function folded(list, items, draw, first, frame = list) {
  const step = Math.max(first, 200);
  const more = h("button.more", { type: "button", onclick: () => showUpTo(shown + step) });
  let shown = 0;
  /** @param {number} end */
  function showUpTo(end) {
    for (; shown < Math.min(end, items.length); shown++) add(list, draw(items[shown], shown));
    const left = items.length - shown;
    fill(
      more,
      left > step ? `Show ${digits(step)} more of ${digits(left)}` : `Show ${digits(left)} more`,
    );
    if (left === 0) more.remove();
  }
  const element = h("div.folded", frame, more);
  showUpTo(first);
  return element;
}

/**
 * A disclosure whose content is made when it is first opened.
 * @param {Child} summary
 * @param {() => Child} content
 * @param {boolean} [open]
 */
export function disclosure(summary, content, open = false) {
  const details = h("details", { open }, h("summary", icon("right"), summary));
  const draw = () => add(details, content());
  if (open) draw();
  else details.addEventListener("toggle", draw, { once: true });
  return details;
}

/** @param {IconName} picture @param {Child} title @param {...Child} body */
export function blank(picture, title, ...body) {
  return h(
    "div.blank",
    icon(picture),
    h("h2", title),
    body.map((part) => part && h("p", part)),
  );
}

/** @param {...Child} text */
export function notice(...text) {
  return h("p.notice", icon("warning"), h("span", ...text));
}

/** @param {unknown} error */
export function explain(error) {
  const message = error instanceof Error ? error.message : String(error);
  const remedy = error instanceof ApiError && error.remedy;
  return { message, remedy: remedy && prose(sentence(remedy)) };
}

/** By HTTP status. @type {Record<number, [title: string, canRetry: boolean]>} */
const FAILURES = {
  400: ["This cannot be shown", false],
  403: ["Your role does not allow this", false],
  404: ["Not found", false],
};

/** @param {unknown} error @param {() => unknown} retry */
export function failure(error, retry) {
  const { message, remedy } = explain(error);
  const [title, canRetry] = FAILURES[error instanceof ApiError ? error.status : -1] ?? [
    "This could not be loaded",
    true,
  ];
  const element = blank("warning", title, message, remedy, canRetry && button("Try again", retry));
  element.role = "alert";
  return element;
}

/**
 * A place that is filled when `load` ends, or says why it failed.
 * @param {() => Promise<Child>} load
 */
export function awaited(load) {
  const element = h("div.awaited");
  async function attempt() {
    fill(element, h("p.loading", { role: "status" }, "Loading…"));
    fill(element, await load().catch((error) => failure(error, attempt)));
  }
  attempt();
  return element;
}

export const toasts = h("div.toasts", { role: "status" });

/** @param {...Child} text */
export function toast(...text) {
  const element = h("p.toast", ...text);
  fill(toasts, element);
  setTimeout(() => element.remove(), 6000);
}
