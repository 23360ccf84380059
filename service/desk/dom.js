// Every element is made here. A string becomes a text node, with its invisible characters spelled
// out, so no view has to remember which of its texts are untrusted.
import { HIDDEN_IN_NAME, HIDDEN_IN_PROSE, escapeOf, spell } from "./text.js";

/**
 * @typedef {Node | string | number | false | null | undefined} Leaf
 * @typedef {Leaf | readonly (Leaf | readonly (Leaf | readonly Leaf[])[])[]} Child
 * @typedef {(event: any) => unknown} Listener
 * @typedef {Record<string, string | number | boolean | null | undefined | Listener>} Attributes
 */

/**
 * @template {string} S
 * @typedef {S extends `${infer Tag}.${string}` ? Tag : S} TagOf
 */

/**
 * `h("a.button", {href, onclick}, "Open")`. The attributes may be left out.
 * @template {string} S
 * @param {S} selector a tag, and classes after dots
 * @param {Attributes | Child} [first]
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[TagOf<S> & keyof HTMLElementTagNameMap]}
 */
export function h(selector, first, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length > 0) element.className = classes.join(" ");
  if (first?.constructor === Object) {
    setAttributes(element, /** @type {Attributes} */ (first));
  } else {
    children.unshift(/** @type {Child} */ (first));
  }
  add(element, children);
  return /** @type {any} */ (element);
}

/** @param {Element} element @param {Attributes} attributes */
function setAttributes(element, attributes) {
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      element.addEventListener(key.slice("on".length), value);
    } else if (typeof value === "boolean" && !key.startsWith("aria-")) {
      element.toggleAttribute(key, value);
    } else if (value !== null && value !== undefined) {
      const isShown = key === "title" || key === "alt" || key === "aria-label";
      element.setAttribute(key, isShown ? spell(String(value)) : String(value));
    }
  }
}

/** @param {ParentNode} parent @param {Child | readonly Child[]} child */
export function add(parent, child) {
  if (Array.isArray(child)) {
    for (const each of child) add(parent, each);
  } else if (child instanceof Node) {
    parent.append(child);
  } else if (child || child === 0) {
    for (const part of mark(String(child), HIDDEN_IN_PROSE, hiddenCharacter)) parent.append(part);
  }
}

/** @param {Element} parent @param {...Child} children */
export function fill(parent, ...children) {
  const content = document.createDocumentFragment();
  add(content, children);
  parent.replaceChildren(content);
}

/**
 * Splits a text, and puts `wrap` of each match in its place.
 * @param {string} text
 * @param {RegExp} pattern
 * @param {(match: string) => Node} wrap
 */
export function mark(text, pattern, wrap) {
  /** @type {(string | Node)[]} */
  const parts = [];
  let at = 0;
  for (const match of text.matchAll(pattern)) {
    parts.push(text.slice(at, match.index), wrap(match[0]));
    at = match.index + match[0].length;
  }
  parts.push(text.slice(at));
  return parts;
}

/** @param {string} character */
function hiddenCharacter(character) {
  return h("span.escape", { title: "An invisible character" }, escapeOf(character));
}

/**
 * Somebody else's name for something: one line, which cannot reorder the words around it.
 * @param {string} text
 */
export function name(text) {
  return h("bdi", { dir: "ltr" }, mark(text, HIDDEN_IN_NAME, hiddenCharacter));
}

/**
 * @param {ParentNode} parent
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
export function findVisible(parent, selector) {
  const found = /** @type {NodeListOf<HTMLElement>} */ (parent.querySelectorAll(selector));
  return [...found].filter((element) => element.checkVisibility());
}
