/** @import {Page, Session, Summary, Visit} from "./types.js" */
import { rulesOf, titleOfGroup } from "./causes.js";
import { ACCEPT, DEFER, REJECT, VERIFY } from "./choices.js";
import { fill, findVisible, h } from "./dom.js";
import { count, digits, sentence } from "./format.js";
import { icon } from "./icons.js";
import { queue } from "./queue.js";
import { address, runAddress } from "./router.js";
import { runRow } from "./run-row.js";
import { AWAITING, isReviewer, lookOf } from "./runs.js";
import { Selection } from "./selection.js";
import { blank, folded, notice, when } from "./widgets.js";

/** The groups share these, so that one large cause does not push the others off the screen. */
const ROWS_AT_FIRST = 11;
const FEWEST_ROWS = 3;

/** By the address's `deferred`. @type {Record<string, [label: string, (run: Summary) => boolean]>} */
const VIEWS = {
  "": ["All", () => true],
  false: ["Not deferred", (run) => !run.deferral],
  true: ["Deferred", (run) => Boolean(run.deferral)],
};

/** @param {Summary[]} runs @param {Selection} selection @param {number} rows */
function group(runs, selection, rows) {
  const title = sentence(titleOfGroup(runs[0]));
  const [, tone, picture] = lookOf(runs[0].state);
  return h(
    "section.card.group",
    h(
      "header",
      selection.box(runs, `Select all: ${title}`),
      h(`span.dot.${tone}`, icon(picture)),
      h("h2", title),
      rulesOf(runs[0]).map((rule) => rule && h("code.wide-only", rule)),
      h("span.muted", count(runs.length, "run")),
      h("span.end.wide-only", selection.buttons(runs, [ACCEPT, DEFER, REJECT, VERIFY])),
    ),
    folded(
      h("ul.rows"),
      runs,
      (run) => runRow(run, selection, { isGrouped: true }),
      Math.max(rows, runs.findIndex((run) => run.run_id === queue.lastOpened) + 1),
    ),
  );
}

/** @param {Selection} selection @param {number} rows */
function alarms(selection, rows) {
  const [, tone, picture] = lookOf(queue.alarms[0].state);
  return h(
    "section.card.group.alarms",
    h(
      "header",
      selection.box(queue.alarms, "Select all that no longer pass"),
      h(`span.dot.${tone}`, icon(picture)),
      h("h2", "Released, and no longer passing"),
      h("span.muted", count(queue.alarms.length, "run")),
    ),
    folded(h("ul.rows"), queue.alarms, (run) => runRow(run, selection, { isGrouped: false }), rows),
  );
}

function tally() {
  const jobs = queue.runs.filter((run) => run.state === AWAITING).length;
  const held = queue.runs.length - jobs;
  const parts = [
    held && `${count(held, "run")} held for review`,
    jobs && `${count(jobs, "job")} to approve`,
  ];
  return [
    parts.filter(Boolean).join(", "),
    ". The oldest arrived ",
    when(queue.runs.map((run) => run.created_at).sort()[0]),
    ".",
  ];
}

/** @param {string} view */
function viewLinks(view) {
  const links = Object.entries(VIEWS).map(([deferred, [label, shows]]) =>
    h(
      "a",
      { href: address([], { deferred }), "aria-current": deferred === view ? "page" : null },
      label,
      h("span.count", digits(queue.runs.filter(shows).length)),
    ),
  );
  const matters = view !== "" || queue.runs.some((run) => run.deferral);
  return matters && h("nav.views", { "aria-label": "Filter" }, links);
}

/** @param {Summary[]} runs @param {Session} session @param {string} view */
function heading(runs, session, view) {
  const first = isReviewer(session) && runs.find((run) => run.actor !== session.name);
  return h(
    "header.page-head",
    h("div", h("h1", "Queue"), queue.runs.length > 0 && h("p.muted", tally())),
    viewLinks(view),
    first && h("a.button.primary", { href: runAddress(first), "data-key": "n" }, "Start reviewing"),
  );
}

/** @param {string} view */
function nothing(view) {
  return h(
    "div.card",
    blank(
      "inbox",
      { true: "Nothing is deferred", false: "Nothing new is waiting" }[view] ??
        "Nothing is waiting",
      "A run comes here when its checks cannot settle it, or its job needs approval.",
      h("a", { href: address(["runs"]) }, "See all runs"),
    ),
  );
}

/** @param {HTMLElement} element @param {Selection} selection @param {string} view */
function draw(element, selection, view) {
  const groups = queue.groups
    .map((runs) => runs.filter(VIEWS[view][1]))
    .filter((runs) => runs.length > 0);
  const rows = findVisible(element, ".rows").map((list) => list.childElementCount);
  const [focused] = findVisible(element, "li:focus-within > [data-row]");
  const share = Math.max(Math.floor(ROWS_AT_FIRST / groups.length), FEWEST_ROWS);
  const alarmRows = element.querySelector(".alarms") ? (rows.shift() ?? 0) : 0;
  selection.keepOnly([...queue.alarms, ...groups.flat()]);
  fill(
    element,
    heading(groups.flat(), selection.session, view),
    queue.isCut &&
      notice(
        `These are the oldest ${digits(queue.runs.length)}. More will follow as they are decided.`,
      ),
    queue.alarms.length > 0 && alarms(selection, Math.max(alarmRows, ROWS_AT_FIRST)),
    groups.map((runs, index) => group(runs, selection, Math.max(rows[index] ?? 0, share))),
    groups.length + queue.alarms.length === 0 && nothing(view),
  );
  findVisible(element, `[data-row="${focused?.dataset.row}"]`)[0]?.focus({ preventScroll: true });
}

/** @param {Visit} visit @returns {Promise<Page>} */
export async function queuePage(visit) {
  await queue.loadAfresh();
  const view = Object.keys(VIEWS).find((key) => key === visit.route.query.get("deferred")) ?? "";
  const selection = new Selection(visit, () => queue.load());
  const element = h("div.page");
  draw(element, selection, view);
  queue.addEventListener("change", () => draw(element, selection, view), { signal: visit.signal });
  return { title: "Queue", element: h("div.list-page", element, selection.bar) };
}
