// All runs, newest first, or those that a search finds.
/** @import {Page, Pairs, RunList, Summary, Visit} from "./types.js" */
import { listRuns } from "./api.js";
import { fill, h, name } from "./dom.js";
import { count } from "./format.js";
import { address, go } from "./router.js";
import { runRow } from "./run-row.js";
import { STATES } from "./runs.js";
import { Selection } from "./selection.js";
import { blank, explain, notice, prose, toast } from "./widgets.js";

const FILTERS = ["q", "contains", "state", "deferred"];
const PAGE = 100;
const LARGEST_PAGE = 1000;

/** @param {Pairs} filter */
function stateFilter(filter) {
  const chosen = filter.deferred ? "deferred" : (filter.state ?? "");
  const option = (/** @type {string} */ value, /** @type {string} */ label) =>
    h("option", { value, selected: value === chosen }, label);
  const select = h(
    "select",
    { "aria-label": "State", "data-resume": chosen !== "" },
    option("", "Any state"),
    option("deferred", "Deferred"),
    Object.entries(STATES).map(([value, [label]]) => option(value, label)),
  );
  select.addEventListener("change", () => {
    const [state, deferred] = select.value === "deferred" ? ["", "true"] : [select.value, ""];
    go(address(["runs"], { ...filter, state, deferred }));
  });
  return select;
}

/** @param {number} unindexed */
function gapNotice(unindexed) {
  return notice(
    `The archives of ${count(unindexed, "older run")} were not searched: they have no index of members. `,
    prose("Verifying a run again, here or with `holdgate reverify`, makes one."),
  );
}

/** @param {Pairs} filter @param {number} unindexed */
function nothing(filter, unindexed) {
  if (Object.keys(filter).length === 0) {
    return blank("inbox", "There are no runs yet", [
      "A pipeline sends one with ",
      h("code", `holdgate submit --server ${location.origin} --policy NAME PATH`),
    ]);
  }
  return blank(
    "search",
    unindexed > 0 ? "Nothing matches in what could be searched" : "No run matches",
    "Try a digest or its start, a run's id, the name of a file or policy, or a label as KEY=VALUE.",
  );
}

class Results {
  element = h("div.card.results");
  /** @type {Summary[]} */
  runs = [];

  /** @param {Pairs} filter @param {Visit} visit */
  constructor(filter, visit) {
    this.filter = filter;
    this.selection = new Selection(visit, () => this.load());
  }

  async load() {
    const limit = Math.min(Math.max(this.runs.length, PAGE), LARGEST_PAGE);
    this.show(await listRuns({ ...this.filter, limit: `${limit}` }));
  }

  /** @param {string} before */
  async loadOlder(before) {
    const shown = this.runs;
    const page = await listRuns({ ...this.filter, limit: `${PAGE}`, before });
    if (this.runs !== shown) return;
    this.show({ ...page, runs: [...shown, ...page.runs] });
    this.element.querySelectorAll("a")[shown.length]?.focus();
  }

  /** @param {RunList} list */
  show({ runs, next, unindexed = 0 }) {
    const { selection } = this;
    const onclick = () =>
      this.loadOlder(next ?? "").catch((error) => toast(explain(error).message));
    const tally = `${next ? "The newest " : ""}${count(runs.length, "run")}`;
    const rows = () => runs.map((run) => runRow(run, selection, { isGrouped: false }));
    this.runs = runs;
    selection.keepOnly(runs);
    fill(
      this.element,
      unindexed > 0 && gapNotice(unindexed),
      runs.length === 0
        ? nothing(this.filter, unindexed)
        : [
            h("header", selection.box(runs, "Select all that are listed"), h("h2", tally)),
            h("ul.rows", rows()),
          ],
      next && h("button.more", { type: "button", onclick }, "Show older runs"),
    );
  }
}

/** @param {Visit} visit @returns {Promise<Page>} */
export async function searchPage(visit) {
  const given = [...visit.route.query].filter(([key, value]) => value && FILTERS.includes(key));
  const filter = Object.fromEntries(given);
  if (filter.q) filter.q = filter.q.replace(/^sha256:/i, "");
  const results = new Results(filter, visit);
  await results.load();
  const sought = filter.q ?? filter.contains;
  const title = h("h1", sought ? ["Runs that match “", name(sought), "”"] : "All runs");
  const page = h(
    "div.page",
    h("header.page-head", h("div", title, h("p.muted", "Newest first.")), stateFilter(filter)),
    results.element,
  );
  return {
    title: sought ? `Search: ${sought}` : "All runs",
    element: h("div.list-page", page, results.selection.bar),
  };
}
