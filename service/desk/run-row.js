/** @import {Child} from "./dom.js" */
/** @import {Session, Summary} from "./types.js" */
import { h, name } from "./dom.js";
import { queue } from "./queue.js";
import { runAddress } from "./router.js";
import { labelChips, when } from "./widgets.js";

/**
 * One run in a list.
 * @param {Summary} run
 * @param {Session} session
 * @param {Child} detail
 * @param {Child} [badge]
 */
export function runRow(run, session, detail, badge) {
  return h(
    "li",
    h(
      "a.run-row",
      {
        href: runAddress(run),
        "data-row": run.run_id,
        "data-resume": run.run_id === queue.lastOpened,
      },
      badge && h("span.run-state", badge),
      h(
        "span.run-what",
        h("strong", name(run.policy ?? "default policy")),
        h("span.run-detail", detail),
      ),
      h("span.run-labels", labelChips(run.labels)),
      h("span.run-actor", name(run.actor), run.actor === session.name && " (you)"),
      h("span.run-id.mono", run.run_id.slice(0, 8)),
      when(run.created_at),
    ),
  );
}
