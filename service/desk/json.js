// JSON is laid out token by token. Parsing it would round long numbers and drop repeated keys,
// and a reviewer has to see what the file says.
import { escaped } from "./code.js";
import { h, mark } from "./dom.js";

const STRING = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"`;
const TOKEN = new RegExp(String.raw`${STRING}|\[\s*\]|\{\s*\}|[{}[\],:]|[^\s{}[\],:"]+`, "g");
const COLOURED = new RegExp(
  String.raw`${STRING}(?:\s*:)?|-?\b\d[\d.eE+-]*|\b(?:true|false|null)\b`,
  "g",
);
const DEEPEST_INDENT = 40;

/** @param {string} text */
function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** @param {string} text @returns {string | null} null unless it is one whole document */
export function indentJson(text) {
  if (!isJson(text)) return null;
  let depth = 0;
  const newLine = () => `\n${"  ".repeat(Math.min(depth, DEEPEST_INDENT))}`;
  const tokens = Array.from(text.matchAll(TOKEN), ([token]) => {
    if (token === "{" || token === "[") depth++;
    if (token === "}" || token === "]") {
      depth--;
      return newLine() + token;
    }
    if (token === "{" || token === "[" || token === ",") return token + newLine();
    return token === ":" ? ": " : token;
  });
  return tokens.join("");
}

/** @param {string} line */
export function colourJson(line) {
  return mark(line, COLOURED, (token) => {
    const kind = token.endsWith(":") ? "key" : token.startsWith('"') ? "string" : "literal";
    return h(`span.json-${kind}`, escaped(token));
  });
}
