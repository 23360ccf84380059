// The four records. Each is drawn from its own fields, and none is inferred from another.
/** @import {Entry} from "./tree-model.js" */
/** @import {Artifact, NetworkEvent, Outcome, Receipt, Run, Verification, Word} from "./types.js" */
import { h, name } from "./dom.js";
import { findingList } from "./findings.js";
import { commandLine, count, duration, sentence, size } from "./format.js";
import { icon } from "./icons.js";
import { isRoutine } from "./publications.js";
import { address, fileAddress } from "./router.js";
import {
  blocks,
  deedOf,
  groupBy,
  isJobAtWork,
  isWaitingToRun,
  newestRound,
  placeOf,
} from "./runs.js";
import { attachmentPath, iconOf, inputPath, inputsOf, rankOf, treeOf } from "./tree-model.js";
import { digest, disclosure, facts, folded, verdictBadge, verdictDot, when } from "./widgets.js";

/** @param {Receipt["usage"]} usage */
function usageLine({ wall_ms: wall, cpu_ms: cpu, peak_memory_bytes: memory, disk_bytes: disk }) {
  const parts = [
    wall !== null && duration(wall),
    cpu !== null && `CPU ${duration(cpu)}`,
    memory !== null && `memory ${size(memory)}`,
    disk !== null && `disk ${size(disk)}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

/** @param {Receipt["controls"]} controls */
function controlLines(controls) {
  return groupBy(Object.entries(controls), ([, strength]) => strength).map((alike) => {
    const strength = alike[0][1];
    return h(
      strength === "enforced" ? "p" : "p.alarm",
      `${sentence(strength)}: `,
      alike.map(([control]) => control).join(", "),
    );
  });
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => [text: string, isAlarm: boolean]} describe
 */
function lines(items, describe) {
  const line = (/** @type {T} */ item) => {
    const [text, isAlarm] = describe(item);
    return h(isAlarm ? "li.alarm" : "li", name(text));
  };
  return items.length > 0 && folded(h("ul"), items, line, 5);
}

/** What was refused comes first. @param {NetworkEvent[]} events */
function requestLines(events) {
  return lines(
    events.toSorted((a, b) => Number(a.allowed) - Number(b.allowed)),
    ({ method, host, port, path, credential, allowed, tolerated, reason }) => {
      const remark = allowed ? credential && `with ${credential}` : `refused: ${reason}`;
      const request = `${method} ${host}:${port}${path ?? ""}`;
      return [remark ? `${request}, ${remark}` : request, !allowed && !tolerated];
    },
  );
}

/**
 * Links to where each can be read.
 * @param {Run} run
 * @param {Artifact[]} files
 * @param {(file: Artifact) => string} pathOf
 */
function fileList(run, files, pathOf) {
  const line = (/** @type {Artifact} */ file) =>
    h(
      "li",
      h("a.mono", { href: fileAddress(run, pathOf(file)) }, name(pathOf(file))),
      " ",
      h("span.muted", file.kind === "file" ? size(file.size) : typeOf(file)),
    );
  return files.length > 0 && folded(h("ul.inputs"), files, line, 5);
}

/** @param {Run} run @param {Artifact[]} [inputs] some of them */
export function inputList(run, inputs = inputsOf(run)) {
  return fileList(run, inputs, inputPath);
}

/** @param {Run} run */
export function receiptRecord(run) {
  const { receipt, job } = run;
  if (receipt.source === "not_observed" && !job.command) {
    return [
      h(
        "p.nothing",
        "Not observed. The files were submitted, so nothing is known of how they were made.",
      ),
      job.inputs.length > 0 && facts([["Inputs", inputList(run)]]),
    ];
  }
  if (run.authority.refusal)
    return h(
      "p.nothing",
      `The job was ${run.authority.sent_back ? "sent back" : "refused"}, and never ran.`,
    );
  if (receipt.source === "not_observed" && isJobAtWork(run))
    return facts([
      ["Command", job.command && h("pre.command", commandLine(job.command))],
      ["Inputs", inputList(run)],
      ["End", "Not yet. The receipt is written when the job ends."],
    ]);
  if (receipt.source === "not_observed" && isWaitingToRun(run))
    return h("p.nothing", "The job has not run.");
  return facts([
    [
      "Source",
      receipt.source === "reported" &&
        h(
          "span.alarm",
          "Reported by ",
          name(receipt.executor ?? "another sandbox"),
          ", and not observed",
        ),
    ],
    ["Command", job.command && h("pre.command", commandLine(job.command))],
    ["Inputs", inputList(run)],
    ["End", sentence(receipt.cause ?? receipt.end.replaceAll("_", " "))],
    ["Used", usageLine(receipt.usage)],
    ["Breach", receipt.reported_breach && h("span.alarm", receipt.reported_breach)],
    ["Limits hit", lines(receipt.limits_hit, (limit) => [limit, true])],
    [
      "Denied calls",
      lines(receipt.denials, (denial) => [
        `${denial.syscall} × ${denial.count}${denial.forbidden ? ", forbidden" : ""}`,
        denial.forbidden,
      ]),
    ],
    ["Network", requestLines(receipt.network)],
    [
      "Credentials",
      lines(receipt.credentials, (event) => [
        `${event.secret}: ${event.action}${event.succeeded ? "" : " failed"}`,
        !event.succeeded,
      ]),
    ],
    ["Redacted", receipt.redactions > 0 && count(receipt.redactions, "secret value")],
    ["Clean-up", lines(receipt.cleanup_failures, (text) => [text, true])],
    ["Controls", controlLines(receipt.controls)],
  ]);
}

/** @param {Artifact} artifact */
export function typeOf({ purged, target, media_type: type, kind, executable }) {
  if (purged) return "purged: it held a secret";
  return target ? ["link to ", name(target)] : `${type ?? kind}${executable ? ", executable" : ""}`;
}

/** @param {Run} run @param {{entry: Entry, artifact: Artifact}} each */
function artifactRow(run, { entry, artifact }) {
  return h(
    "li",
    h(
      "span.artifact-name",
      icon(iconOf(entry)),
      h("a.mono", { href: fileAddress(run, entry.path) }, name(entry.path)),
      entry.worst && verdictDot(entry.worst),
    ),
    h("span.muted.artifact-type", typeOf(artifact)),
    h("span.muted.number", artifact.kind === "file" && size(artifact.size)),
    h("span.muted.artifact-digest", artifact.sha256 && digest(artifact.sha256)),
  );
}

/** @param {Run} run */
export function artifactsRecord(run) {
  const ignored = run.ignored > 0 ? ` The policy ignores ${count(run.ignored, "other file")}.` : "";
  if (run.artifacts.length === 0) return h("p.nothing", "There are no artifacts.", ignored);
  const entries = treeOf(run).artifacts.map((entry, index) => ({
    entry,
    artifact: run.artifacts[index],
  }));
  entries.sort((a, b) => rankOf(b.entry.worst) - rankOf(a.entry.worst));
  const total = run.artifacts.reduce((sum, artifact) => sum + artifact.size, 0);
  const rows = folded(h("ul.artifacts"), entries, (each) => artifactRow(run, each), 8);
  return [
    rows,
    h("footer", `${count(run.artifacts.length, "artifact")}, ${size(total)} in all.`, ignored),
  ];
}

/** @param {Run} run @param {string} against an attempt's id */
function lastRelease(run, against) {
  const href = address(["runs", run.run_id, "changes"], { against });
  return [h("span.mono", name(against)), " ", h("a", { href }, "What changed since")];
}

/** @param {Run} run @param {Verification} check */
function checkDetail(run, check) {
  const { findings, checker, entry, log, time } = check;
  const { last_release: last, ...evidence } = check.evidence;
  return h(
    "div.check-detail",
    findingList(run, findings),
    facts([
      [
        "Checker",
        checker.name && [
          name(`${checker.name} ${checker.version ?? ""} `),
          checker.sha256 && digest(checker.sha256),
        ],
      ],
      ["Policy entry", entry],
      ["Attachments", fileList(run, check.attachments, (file) => attachmentPath(check, file))],
      ["Network", requestLines(check.network)],
      ["Last release", last && lastRelease(run, last)],
      ...Object.entries(evidence).map(
        ([key, value]) =>
          /** @type {[string, Node]} */ ([
            sentence(key.replaceAll("_", " ")),
            value.includes("\n") ? h("pre.command", value) : name(value),
          ]),
      ),
      ["Log", log && h("pre.command", log)],
      ["Checked", when(time)],
    ]),
  );
}

/** @param {Run} run @param {Verification} check */
function checkRow(run, check) {
  const doubts = check.findings.filter(blocks).length;
  const notes = check.findings.length - doubts;
  const { attachments, network } = check;
  const amounts = {
    finding: doubts,
    note: notes,
    attachment: attachments.length,
    request: network.length,
  };
  const tally = Object.entries(amounts)
    .flatMap(([noun, amount]) => (amount > 0 ? count(amount, noun) : []))
    .join(", ");
  const summary = [
    verdictBadge(check.verdict),
    h(
      "strong",
      name(check.check),
      check.kind === "oracle" && h("span.chip", check.advisory ? "advisory oracle" : "oracle"),
    ),
    h("span.muted.covered", name(check.covered ?? "")),
    h("span.muted.end", tally),
  ];
  return h(
    "li",
    disclosure(summary, () => checkDetail(run, check)),
  );
}

/**
 * The worst first.
 * @param {Run} run
 * @param {Verification[]} checks
 */
function checkList(run, checks) {
  const weight = (/** @type {Verification} */ check) =>
    4 * rankOf(check.verdict) +
    2 * Number(check.findings.some(blocks)) +
    Number(check.kind === "oracle");
  return folded(
    h("ul.checks"),
    checks.toSorted((a, b) => weight(b) - weight(a)),
    (check) => checkRow(run, check),
    20,
  );
}

/** @param {Run} run */
export function verificationsRecord(run) {
  if (run.verifications.length === 0) return h("p.nothing", "Nothing has been checked.");
  const [newest, ...earlier] = groupBy(run.verifications, ({ round }) => `${round}`).reverse();
  const hasOracle = newest.some(({ kind }) => kind === "oracle");
  return [
    checkList(run, newest),
    h(
      "footer",
      `Round ${newestRound(run)}, `,
      when(newest[0].time),
      ".",
      !hasOracle && " No oracle was asked.",
    ),
    earlier.map((checks) =>
      h(
        "div.earlier",
        disclosure([`Round ${checks[0].round}, `, when(checks[0].time)], () =>
          checkList(run, checks),
        ),
      ),
    ),
  ];
}

/** @param {Outcome} outcome */
function outcomeRow(outcome) {
  const { action, decision, actor, reason, round, destination, target, time } = outcome;
  const place = placeOf(outcome);
  const hasWords = target ? action !== "publish" && !isRoutine(reason) : !destination;
  return h(
    "li",
    h(
      "p",
      h("strong", name(actor)),
      ` ${deedOf(outcome)} `,
      place && [h("span.mono", name(place)), " "],
      h("span.chip", decision),
      h("span.muted", round > 0 ? ` on round ${round}, ` : " before it ran, ", when(time)),
    ),
    reason && hasWords && h("blockquote.message", reason),
  );
}

/** @param {Word} word @param {string} deed */
function approvalRow({ actor, reason, time }, deed) {
  return h(
    "li",
    h("p", h("strong", name(actor)), ` ${deed} `, h("span.muted", when(time))),
    reason && h("blockquote.message", reason),
  );
}

/** @param {Run} run */
export function outcomesRecord({ outcomes, authority, earlier_refusal: earlier }) {
  const refused = authority.sent_back ? "sent the job back" : "refused the job";
  const approvals = [
    earlier && approvalRow(earlier, "refused an earlier attempt"),
    outcomes.filter(({ round }) => round === 0).map(outcomeRow),
    authority.refusal && approvalRow(authority.refusal, refused),
    authority.approval && approvalRow(authority.approval, "approved the job"),
  ].flat();
  const reviews = outcomes.filter(({ round }) => round > 0);
  return reviews.length > 0 || approvals.some(Boolean)
    ? folded(h("ol.outcomes", approvals), reviews, outcomeRow, 20)
    : h("p.nothing", "Nobody has decided anything.");
}
