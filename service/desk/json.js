// Colours for a line of JSON.
import { escaped } from "./code.js";
import { h, mark } from "./dom.js";

const STRING = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"`;
const COLOURED = new RegExp(
  String.raw`${STRING}(?:\s*:)?|-?\b\d[\d.eE+-]*|\b(?:true|false|null)\b`,
  "g",
);

/** @param {string} line */
export function colourJson(line) {
  return mark(line, COLOURED, (token) => {
    const kind = token.endsWith(":") ? "key" : token.startsWith('"') ? "string" : "literal";
    return h(`span.json-${kind}`, escaped(token));
  });
}
