// Signs in, and shows the page that the address names.
/** @import {Page, Session, Visit} from "./types.js" */
import * as api from "./api.js";
import { fill, h } from "./dom.js";
import { isBackFromIssuer } from "./issuers.js";
import { forgetDrafts } from "./drafts.js";
import { clearJournal } from "./journal.js";
import { listenToKeys } from "./keys.js";
import { poll } from "./poll.js";
import { queuePage } from "./queue-page.js";
import { queue } from "./queue.js";
import { QUEUE, currentRoute } from "./router.js";
import { runPage } from "./run-page.js";
import { searchPage } from "./search-page.js";
import { makeShell } from "./shell.js";
import { otherPersonPage, signInPage } from "./sign-in.js";
import { spell } from "./text.js";
import { applyTheme } from "./theme.js";
import { blank, explain, failure, refreshTimes, toast, toasts } from "./widgets.js";

const QUEUE_PAUSE_MS = 10_000;

/** Aborted on signing in or out, which ends whatever the last screen was doing. */
let screen = new AbortController();

function newScreen() {
  screen.abort();
  screen = new AbortController();
  return screen.signal;
}

/** @param {string} title @param {HTMLElement} content @returns {Page} */
function messagePage(title, content) {
  return { title, element: h("div.page", h("h1.unseen", title), content) };
}

/** @param {Visit} visit @returns {Promise<Page>} */
async function openPage(visit) {
  const [section, id] = visit.route.parts;
  if (!section) return queuePage(visit);
  if (section === "runs") return id ? runPage(visit) : searchPage(visit);
  return messagePage(
    "Not found",
    blank("search", "There is no such page", h("a", { href: QUEUE }, "Go to the queue")),
  );
}

/** @param {Session} session */
function showDesk(session) {
  const signal = newScreen();
  const shell = makeShell(session, signOut, signal);
  let leaving = new AbortController();
  /** @type {Page | null} */
  let page = null;
  let awaitsServer = false;

  async function navigate() {
    const route = currentRoute();
    if (route.parts[0] === "sign-in") return start();
    shell.showPlace(route);
    if (page?.follow?.(route)) return;
    leaving.abort();
    leaving = new AbortController();
    const visit = { route, session, signal: AbortSignal.any([signal, leaving.signal]) };
    page = null;
    awaitsServer = false;
    // The old page stays in view meanwhile, and must not take a decision meant for the new one.
    shell.main.inert = true;
    const opened = await openPage(visit).catch((error) => {
      awaitsServer = api.hasStatus(error, 0);
      return messagePage("Something went wrong", failure(error, navigate));
    });
    if (!visit.signal.aborted) present((page = opened), shell.main);
  }

  fill(document.body, shell.elements, toasts);
  addEventListener("hashchange", navigate, { signal });
  watchSession(session, signal);
  api.connection.addEventListener("answered", () => awaitsServer && navigate(), { signal });
  poll(
    () => queue.load().finally(refreshTimes),
    () => QUEUE_PAUSE_MS,
    signal,
  );
  if (currentRoute().parts.length > 0) queue.load().catch(() => {});
  navigate();
}

/**
 * A browser's tabs share one session, which another of them may end or replace.
 * @param {Session} session
 * @param {AbortSignal} signal
 */
function watchSession(session, signal) {
  async function compare() {
    const now = await api.getSession();
    if (signal.aborted || (now.name === session.name && now.project === session.project)) return;
    newScreen();
    queue.clear();
    fill(document.body, otherPersonPage(session, now, start));
  }
  const compareNow = poll(compare, () => QUEUE_PAUSE_MS, signal);
  api.connection.addEventListener("conflict", compareNow, { signal });
  api.connection.addEventListener(
    "signed-out",
    () => showSignIn("Your session has ended. Sign in to carry on where you were."),
    { signal },
  );
}

/** @param {Page} page @param {HTMLElement} main */
function present(page, main) {
  document.title = `${spell(page.title)} · Holdgate`;
  fill(main, page.element);
  main.inert = false;
  scrollTo(0, 0);
  const resume = /** @type {HTMLElement | null} */ (main.querySelector("[data-resume]"));
  if (resume) resume.focus();
  else if (!document.activeElement?.matches("input")) main.focus({ preventScroll: true });
}

/** @param {string | null} why */
function showSignIn(why) {
  addEventListener("hashchange", start, { signal: newScreen() });
  queue.clear();
  document.title = "Sign in · Holdgate";
  fill(document.body, signInPage(why, showDesk));
  document.querySelector("input")?.focus();
}

async function signOut() {
  try {
    await api.signOut();
  } catch (error) {
    if (!api.hasStatus(error, 401))
      return toast("You are still signed in. ", explain(error).message);
  }
  forgetDrafts();
  clearJournal();
  showSignIn(null);
}

/** A link works once. Opened again, it is as good as any address to somebody who is signed in. */
async function start() {
  if (isBackFromIssuer()) return showSignIn(null);
  const [section, token] = currentRoute().parts;
  const isLink = section === "sign-in";
  if (isLink) history.replaceState(null, "", QUEUE);
  try {
    showDesk(await (isLink ? api.signIn(token ?? "").catch(api.getSession) : api.getSession()));
  } catch (error) {
    if (api.hasStatus(error, 401)) {
      showSignIn(isLink ? "That sign-in link has been used, or has expired." : null);
    } else {
      newScreen();
      fill(document.body, h("main", messagePage("Holdgate", failure(error, start)).element));
    }
  }
}

applyTheme();
listenToKeys();
start();
