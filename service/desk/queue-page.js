/** @import {Page, Session, Summary, Visit} from "./types.js" */
import { fill, findVisible, h, name } from "./dom.js";
import { count, digits, sentence } from "./format.js";
import { causeOf, queue } from "./queue.js";
import { address, runAddress } from "./router.js";
import { runRow } from "./run-row.js";
import { AWAITING, isReviewer, lookOf } from "./runs.js";
import { icon } from "./icons.js";
import { blank, folded, notice, when } from "./widgets.js";

const ROWS_AT_FIRST = 15;

/** @param {Summary[]} runs @param {Session} session @param {number} rows */
function group(runs, session, rows) {
  const { title, rule } = causeOf(runs[0]);
  const [, tone, picture] = lookOf(runs[0].state);
  const row = (/** @type {Summary} */ run) => {
    const { place } = causeOf(run);
    return runRow(run, session, place && h("span.mono", name(place)));
  };
  return h(
    "section.card.group",
    h(
      "header",
      h(`span.dot.${tone}`, icon(picture)),
      h("h2", sentence(title)),
      rule && h("code.wide-only", rule),
      h("span.muted.end", count(runs.length, "run")),
    ),
    folded(
      h("ul.rows"),
      runs,
      row,
      Math.max(rows, runs.findIndex((run) => run.run_id === queue.lastOpened) + 1),
    ),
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
    when(queue.runs[0].created_at),
    ".",
  ];
}

/** @param {Session} session @param {number[]} rows how many each group was showing */
function content(session, rows) {
  const first = isReviewer(session) && queue.runs.find((run) => run.actor !== session.name);
  return [
    h(
      "header.page-head",
      h("div", h("h1", "Queue"), queue.runs.length > 0 && h("p.muted", tally())),
      first &&
        h("a.button.primary", { href: runAddress(first), "data-key": "n" }, "Start reviewing"),
    ),
    queue.isCut &&
      notice(
        `These are the oldest ${digits(queue.runs.length)}. More will follow as they are decided.`,
      ),
    queue.groups.map((runs, index) =>
      group(runs, session, Math.max(rows[index] ?? 0, ROWS_AT_FIRST)),
    ),
    queue.runs.length === 0 &&
      h(
        "div.card",
        blank(
          "inbox",
          "Nothing is waiting",
          "A run comes here when its checks cannot settle it, or its job needs approval.",
          h("a", { href: address(["runs"]) }, "See all runs"),
        ),
      ),
  ];
}

/** @param {Visit} visit @returns {Promise<Page>} */
export async function queuePage({ session, signal }) {
  await queue.loadAfresh();
  const element = h("div.page", ...content(session, []));
  function redraw() {
    const focused = /** @type {HTMLElement | null} */ (document.activeElement)?.dataset.row;
    fill(
      element,
      ...content(
        session,
        findVisible(element, ".rows").map((list) => list.childElementCount),
      ),
    );
    findVisible(element, `[data-row="${focused}"]`)[0]?.focus({ preventScroll: true });
  }
  queue.addEventListener("change", redraw, { signal });
  return { title: "Queue", element };
}
