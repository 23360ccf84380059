// Signing in through an OpenID Connect issuer, which sends the browser back here with a query.
/** @import {Session} from "./types.js" */
import { call, signIn } from "./api.js";
import { fill, h } from "./dom.js";
import { sentence } from "./format.js";
import { explain, notice } from "./widgets.js";

/** @typedef {{project: string, role: string, token: string}} Choice */

const RETURN_KEY = "holdgate-return-to";

/** @param {string} issuer */
async function leaveFor(issuer) {
  const { url } = await call("POST", "sign-in", { issuer });
  sessionStorage.setItem(RETURN_KEY, location.hash);
  location.assign(url);
}

/** The query works once, so it leaves the address, and the page that was asked for comes back. */
function takeAnswer() {
  const query = new URLSearchParams(location.search);
  if (!query.has("state")) return null;
  history.replaceState(null, "", `/${sessionStorage.getItem(RETURN_KEY) ?? ""}`);
  sessionStorage.removeItem(RETURN_KEY);
  return query;
}

/** @param {URLSearchParams} answer @returns {Promise<{name: string, choices: Choice[]}>} */
async function finish(answer) {
  // Anybody can write such an address, so its words are not shown.
  if (answer.has("error")) throw new Error("The provider did not sign you in");
  const [code, state, iss] = ["code", "state", "iss"].map((key) => answer.get(key) ?? undefined);
  return call("POST", "sign-in/finish", { code, state, iss });
}

let answer = takeAnswer();

export const isBackFromIssuer = () => answer !== null;

/**
 * A button for each issuer, or on the way back from one, for each of the person's projects.
 * @param {HTMLElement} problem where a failure is told
 * @param {(session: Session) => void} enter
 */
export function issuerButtons(problem, enter) {
  const element = h("div.issuers");
  /** @param {string} label @param {() => Promise<void>} act */
  const button = (label, act) =>
    h("button.button", { type: "button", onclick: () => act().catch(fail) }, label);
  /** @param {Choice} choice */
  const choose = (choice) => signIn(choice.token).then(enter);

  /** @param {unknown} error */
  function fail(error) {
    fill(problem, notice(sentence(explain(error).message)));
    offerIssuers();
  }

  async function offerIssuers() {
    /** @type {{issuers: string[]}} */
    const { issuers } = await call("GET", "sign-in").catch(() => ({ issuers: [] }));
    fill(
      element,
      issuers.map((issuer) => button(`Sign in with ${issuer}`, () => leaveFor(issuer))),
    );
  }

  /** @param {{name: string, choices: Choice[]}} person */
  function offerProjects({ name, choices }) {
    if (choices.length === 1) return choose(choices[0]);
    fill(
      element,
      h("p", `Choose a project for ${name}:`),
      choices.map((choice) => button(`${choice.project}, as ${choice.role}`, () => choose(choice))),
    );
    element.querySelector("button")?.focus();
  }

  if (answer) finish(answer).then(offerProjects).catch(fail);
  else offerIssuers();
  answer = null;
  return element;
}
