// Invisible characters, spelled as the command line spells them: \x1b and \u{202e}.

// The selector that makes a symbol an emoji is let through, since it shows.
const HIDDEN = String.raw`(?!(?<=\p{Extended_Pictographic})\ufe0f)[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{DI}]`;

/** In prose, tabs and line ends are layout. */
export const HIDDEN_IN_PROSE = new RegExp(String.raw`(?![\t\n]|\r\n)${HIDDEN}`, "gu");

/** In a name they are not, and neither is an unusual space. */
export const HIDDEN_IN_NAME = new RegExp(String.raw`${HIDDEN}|(?! )[\p{Zs}\u2800]`, "gu");

/** What the server has spelled out already, in previews, patches and logs. */
export const ESCAPE = /\\x(?:[0189a-f][0-9a-f]|7f)|\\u\{[0-9a-f]{4,6}\}/g;

/** @param {string} character */
export function escapeOf(character) {
  const code = character.codePointAt(0) ?? 0;
  const hex = code.toString(16);
  return code < 0x80 ? `\\x${hex.padStart(2, "0")}` : `\\u{${hex.padStart(4, "0")}}`;
}

/** @param {string} name */
export function spell(name) {
  return name.replace(HIDDEN_IN_NAME, escapeOf);
}

/**
 * Undoes `spell`. A byte that is not UTF-8 stays as \xe9, which is how findings give it.
 * @param {string} name
 */
export function unspell(name) {
  return name.replace(ESCAPE, (escape) => {
    const code = parseInt(escape.replace(/[\\xu{}]/g, ""), 16);
    const character = String.fromCodePoint(Math.min(code, 0x10ffff));
    return spell(character) === escape ? character : escape;
  });
}
