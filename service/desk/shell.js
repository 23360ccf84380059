// The bar above every page.
/** @import {Route, Session} from "./types.js" */
import { connection } from "./api.js";
import { fill, h, name } from "./dom.js";
import { digits } from "./format.js";
import { icon } from "./icons.js";
import { journal } from "./journal.js";
import { chord, showKeys } from "./keys.js";
import { queue } from "./queue.js";
import { QUEUE, address, currentRoute, go } from "./router.js";
import { switchTheme } from "./theme.js";
import { iconButton } from "./widgets.js";

export function logo() {
  return h(
    "span.logo",
    h("img", { src: "/desk/icon.svg", alt: "", width: 22, height: 22 }),
    h("span", "Holdgate"),
  );
}

/** @param {AbortSignal} signal */
function waitingCount(signal) {
  const element = h("span.count");
  const draw = () =>
    fill(element, queue.runs.length > 0 && `${digits(queue.runs.length)}${queue.isCut ? "+" : ""}`);
  queue.addEventListener("change", draw, { signal });
  draw();
  return element;
}

/** @param {AbortSignal} signal */
function outageBanner(signal) {
  const element = h("div.outage", { role: "status" });
  const text = "The server does not answer, so this may be out of date. Trying again…";
  connection.addEventListener("unreachable", () => element.hasChildNodes() || fill(element, text), {
    signal,
  });
  connection.addEventListener("answered", () => fill(element), { signal });
  return element;
}

/** @param {HTMLInputElement} field */
function searchForm(field) {
  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    field.blur();
    const { state, deferred } = Object.fromEntries(currentRoute().query);
    go(address(["runs"], { q: field.value.trim(), state, deferred }));
  }
  return h(
    "form.search",
    { role: "search", onsubmit },
    icon("search"),
    field,
    h("kbd", chord("/")),
  );
}

/** @param {Session} session @param {() => unknown} signOut @param {AbortSignal} signal */
export function makeShell(session, signOut, signal) {
  const main = h("main", { tabindex: -1 });
  const toQueue = h("a", { href: QUEUE, "data-key": "u" }, "Queue", waitingCount(signal));
  const toRuns = h("a", { href: address(["runs"]) }, "All runs");
  const field = h("input", {
    type: "search",
    "data-key": "/",
    "aria-label": "Search runs",
    placeholder: "Digest, file name, label or run",
    spellcheck: "false",
  });
  const keys = iconButton("keyboard", "Keys", showKeys);
  keys.classList.add("wide-only");
  const bar = h(
    "header.bar",
    h("button.skip.button", { onclick: () => main.focus() }, "Skip to the content"),
    logo(),
    h("nav", { "aria-label": "Desk" }, toQueue, toRuns),
    searchForm(field),
    h(
      "span.who",
      h("strong", name(session.name)),
      " ",
      session.role,
      " in ",
      name(session.project),
    ),
    h(
      "span.tools",
      keys,
      iconButton("theme", "Switch between light and dark", switchTheme),
      iconButton("leave", "Sign out", signOut),
    ),
  );

  /** @param {Route} route */
  function showPlace({ parts, query }) {
    toQueue.ariaCurrent = parts.length === 0 ? "page" : null;
    toRuns.ariaCurrent = parts.join() === "runs" ? "page" : null;
    field.value = query.get("q") ?? "";
  }
  return { elements: [bar, outageBanner(signal), journal, main], main, showPlace };
}
