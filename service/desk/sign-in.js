/** @import {Session} from "./types.js" */
import { signIn } from "./api.js";
import { fill, h, name } from "./dom.js";
import { sentence } from "./format.js";
import { issuerButtons } from "./issuers.js";
import { logo } from "./shell.js";
import { button, explain, notice, prose } from "./widgets.js";

/**
 * The address is left as it is, so that signing in leads to the page that was asked for.
 * @param {string | null} why
 * @param {(session: Session) => void} enter
 */
export function signInPage(why, enter) {
  const token = h("input", {
    id: "token",
    type: "password",
    required: true,
    autocomplete: "off",
  });
  const problem = h("div", { role: "alert" }, why && notice(why));

  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    signIn(token.value.trim()).then(enter, (error) => {
      fill(problem, notice(sentence(explain(error).message)));
      token.select();
    });
  }
  return h(
    "main.sign-in",
    h(
      "form.card",
      { onsubmit },
      logo(),
      h("h1", "Sign in to the review desk"),
      problem,
      issuerButtons(problem, enter),
      h("label", { for: "token" }, "Token"),
      token,
      h("button.button.primary", "Sign in"),
      h(
        "p.muted",
        prose("Open the link that `holdgate serve` printed, or ask its operator for a token:"),
      ),
      h("pre.command", "holdgate token create NAME --role reviewer"),
    ),
  );
}

/** @param {Session} was @param {Session} now @param {() => unknown} carryOn */
export function otherPersonPage(was, now, carryOn) {
  const who = (/** @type {Session} */ each) => [
    h("strong", name(each.name)),
    " in ",
    name(each.project),
  ];
  return h(
    "main.sign-in",
    h(
      "div.card",
      logo(),
      h("h1", "Somebody else has signed in"),
      h(
        "p",
        { role: "alert" },
        "This tab was for ",
        who(was),
        ", and the browser is now signed in as ",
        who(now),
        ". This tab has recorded nothing under that name.",
      ),
      button(`Continue as ${now.name}`, carryOn),
    ),
  );
}
