// The top of a run's page: what it is, and the way to its neighbours in the queue.
/** @import {Child} from "./dom.js" */
/** @import {Run} from "./types.js" */
import { h, name } from "./dom.js";
import { digits } from "./format.js";
import { icon } from "./icons.js";
import { chord } from "./keys.js";
import { queue } from "./queue.js";
import { runAddress } from "./router.js";
import { deferralOf, hasOutcome } from "./runs.js";
import { copyButton, labelChips, stateBadge, when } from "./widgets.js";

/** @param {Run} run */
export function titleOf(run) {
  return run.policy.name ?? "default policy";
}

/** @param {Run} run */
export function queueSteps(run) {
  const at = queue.indexOf(run.run_id);
  /**
   * @param {number} index
   * @param {"left" | "right"} picture
   * @param {string} label
   * @param {string} key
   */
  const step = (index, picture, label, key) =>
    queue.runs[index]
      ? h(
          "a.icon-button",
          {
            href: runAddress(queue.runs[index]),
            "data-key": key,
            title: `${label} (${chord(key)})`,
            "aria-label": label,
          },
          icon(picture),
        )
      : h("span.icon-button.absent", icon(picture));
  return (
    at >= 0 && [
      step(at - 1, "left", "Previous run", "p"),
      h("span.muted", `${digits(at + 1)} of ${digits(queue.runs.length)}`),
      step(at + 1, "right", "Next run", "n"),
    ]
  );
}

/** @param {Run} run @param {...Child} tools */
export function runHead(run, ...tools) {
  return [
    h(
      "div.run-title",
      h("h1", name(titleOf(run))),
      stateBadge(run.state),
      deferralOf(run) && h("span.state.plain", icon("clock"), "Deferred"),
      hasOutcome(run, "release") && h("span.state.plain", icon("leave"), "Released"),
      h("span.end", ...tools),
    ),
    h(
      "p.run-meta",
      h("span.digest", h("span.mono", run.run_id), copyButton(run.run_id, "run's id")),
      h(
        "span",
        run.job.command ? "Job from " : "Submitted by ",
        h("strong", name(run.authority.actor)),
        " ",
        when(run.job.created_at),
      ),
      labelChips(run.job.labels, { linked: true }),
    ),
  ];
}
