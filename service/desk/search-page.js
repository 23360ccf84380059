// All runs, newest first, or those that a search finds.
/** @import {Page, RunList, Session, Visit} from "./types.js" */
import { listRuns } from "./api.js";
import { add, h, name } from "./dom.js";
import { address, go } from "./router.js";
import { runRow } from "./run-row.js";
import { STATES } from "./runs.js";
import { blank, explain, stateBadge, toast } from "./widgets.js";

/** @param {string} q @param {string} state */
function stateFilter(q, state) {
  const options = Object.entries(STATES).map(([value, [label]]) =>
    h("option", { value, selected: value === state }, label),
  );
  const select = h(
    "select",
    { "aria-label": "State", "data-resume": state !== "" },
    h("option", { value: "" }, "Any state"),
    options,
  );
  select.addEventListener("change", () => go(address(["runs"], { q, state: select.value })));
  return select;
}

/** @param {RunList} first @param {Record<string, string>} filter @param {Session} session */
function results(first, filter, session) {
  const list = h("ul.rows");
  const more = h("button.more", { type: "button", onclick: loadMore }, "Show older runs");
  let before = "";
  /** @param {RunList} page */
  function show({ runs, next }) {
    add(
      list,
      runs.map((run) =>
        runRow(run, session, run.reason && name(run.reason), stateBadge(run.state)),
      ),
    );
    before = next ?? "";
    more.hidden = !next;
  }
  async function loadMore() {
    more.disabled = true;
    await listRuns({ ...filter, before }).then(show, (error) => toast(explain(error).message));
    more.disabled = false;
  }
  show(first);
  return [list, more];
}

/** @param {Visit} visit @returns {Promise<Page>} */
export async function searchPage({ route, session }) {
  const q = route.query.get("q") ?? "";
  const state = route.query.get("state") ?? "";
  const filter = {
    limit: "50",
    ...(q && { q: q.replace(/^sha256:/, "") }),
    ...(state && { state }),
  };
  const first = await listRuns(filter);
  const nothing =
    q || state
      ? blank(
          "search",
          "No run matches",
          "Try the start of a digest or id, the name of a file or policy, or a label as KEY=VALUE.",
        )
      : blank("inbox", "There are no runs yet", [
          "A pipeline sends one with ",
          h("code", `holdgate submit --server ${location.origin} --policy NAME PATH`),
        ]);
  const element = h(
    "div.page",
    h(
      "header.page-head",
      h(
        "div",
        h("h1", q ? ["Runs that match “", name(q), "”"] : "All runs"),
        h("p.muted", "Newest first."),
      ),
      stateFilter(q, state),
    ),
    h("div.card", first.runs.length > 0 ? results(first, filter, session) : nothing),
  );
  return { title: q ? `Search: ${q}` : "All runs", element };
}
