import js from "@eslint/js";
import globals from "globals";

const MARKUP_SINKS = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "srcdoc"];

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-new-func": "error",
    },
  },
  {
    files: ["*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-console": "error",
      // Without its import, `name` would silently be window.name.
      "no-restricted-globals": ["error", "name", "event", "status", "open", "close"],
      "no-restricted-properties": [
        "error",
        ...[...MARKUP_SINKS, "textContent", "innerText"].map((property) => ({
          property,
          message: "Use h() or fill(), which keep text as text and spell out what is invisible.",
        })),
        { property: "style", message: "Use a class." },
      ],
    },
  },
  {
    files: ["tests/*.js"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
