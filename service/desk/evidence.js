// The first tab: why, then the four records, with the verdicts and the request beside them.
/** @import {Child} from "./dom.js" */
/** @import {IconName} from "./icons.js" */
/** @import {Run, Session} from "./types.js" */
import { h, name } from "./dom.js";
import { day, moment } from "./format.js";
import { icon } from "./icons.js";
import { artifactsRecord, outcomesRecord, receiptRecord, verificationsRecord } from "./records.js";
import { runAddress } from "./router.js";
import { isMoving, isWaitingToRun, lookOf } from "./runs.js";
import { whyPanel } from "./why.js";
import { digest, facts, labelChips, verdictBadge, when } from "./widgets.js";

/** @type {[title: string, icon: IconName, meaning: string, draw: (run: Run) => Child][]} */
const RECORDS = [
  ["Receipt", "terminal", "what the executor saw", receiptRecord],
  ["Artifacts", "archive", "the bytes that are held", artifactsRecord],
  ["Verifications", "shield", "what each check found", verificationsRecord],
  ["Outcomes", "flag", "what somebody decided", outcomesRecord],
];

/** @param {Run} run */
function verdicts(run) {
  const unobserved = !run.job.command && "Unobserved; does not block";
  /** @type {[string, keyof Run["verdicts"], string][]} */
  const rows = [
    [
      "Execution",
      "execution",
      (run.verdicts.execution === "UNKNOWN" && unobserved) || "Did the job exit zero?",
    ],
    [
      "Policy",
      "policy",
      (run.verdicts.policy === "UNKNOWN" && unobserved) || "Did it keep to its limits?",
    ],
    ["Validity", "validity", "Are the files safe?"],
    ["Correctness", "correctness", "Do the oracles agree?"],
  ];
  return h(
    "ul.verdicts",
    rows.map(([label, key, meaning]) =>
      h("li", h("strong", label), verdictBadge(run.verdicts[key]), h("span.muted", meaning)),
    ),
  );
}

/** @param {string | null | undefined} text */
const named = (text) => text && name(text);

const NETWORK_RIGHTS = { none: "none", read: "may read", write: "may write" };

/** What a job was given and allowed, for whoever sees only what it made. @param {Run} run */
function contract(run) {
  const { job, policy, authority } = run;
  const startsBy = isWaitingToRun(run) && authority.request_expires_at;
  return facts([
    [
      "Built on",
      job.from.map((each) => h("p", h("a", { href: runAddress(each) }, name(each.name)))),
    ],
    ["Classified", labelChips(job.classifications)],
    ["Variables", labelChips(job.environment)],
    ["Standard input", named(job.stdin)],
    ["Network", policy.side_effects && NETWORK_RIGHTS[policy.side_effects.network]],
    ["Secrets", policy.secrets && name(policy.secrets.join(", ") || "none")],
    ["Starts by", startsBy && moment(startsBy)],
    ["Stopped by", isMoving(run) && name(authority.can_stop.join(", "))],
  ]);
}

/** @param {Run} run */
function request({ job, policy, environment, authority, provenance, retention, artifacts }) {
  const until = artifacts.length > 0 ? retention.until : null;
  return facts([
    ["Purpose", named(job.purpose)],
    ["Model", named(environment.model)],
    ["Repository", named(provenance.repository)],
    ["Commit", named(provenance.commit)],
    ["Pipeline", named(provenance.pipeline)],
    ["Origin verified by", named(provenance.verified_by)],
    ["Parameters", labelChips(job.parameters)],
    ["Approved by", named(authority.approval?.actor)],
    [authority.sent_back ? "Sent back by" : "Refused by", named(authority.refusal?.actor)],
    ["Policy", digest(policy.sha256)],
    ["Request", digest(job.request_sha256)],
    ["Host", named(environment.host)],
    [retention.state === "expired" ? "Expired" : "Kept until", until && day(until)],
  ]);
}

/** @param {Run} run */
function history(run) {
  return h(
    "ol.history",
    run.history.map(({ state, reason, time }) =>
      h(`li.${lookOf(state)[1]}`, { title: reason }, h("span", lookOf(state)[0]), when(time)),
    ),
  );
}

/** @param {Run} run @param {Session} session */
export function evidenceTab(run, session) {
  const records = RECORDS.map(([title, picture, meaning, draw]) =>
    h(
      "section.card.record",
      { "aria-label": title },
      h("header", h("span.record-icon", icon(picture)), h("h2", title), h("span.muted", meaning)),
      draw(run),
    ),
  );
  const element = h(
    "div.evidence",
    whyPanel(run, session),
    h(
      "div.side",
      h("section", h("h2", "Verdicts"), verdicts(run)),
      h("section", h("h2", "Request"), request(run)),
      (run.job.command || run.job.from.length > 0) &&
        h("section", h("h2", "Contract"), contract(run)),
      h("section", h("h2", "History"), history(run)),
    ),
    h("div.records", records),
  );
  return { element };
}
