// The first thing on a run's page: why it stands where it does, and what can be done about it.
/** @import {Child} from "./dom.js" */
/** @import {Run, Session} from "./types.js" */
import { getBoundary } from "./api.js";
import { rulesOfReport, titleOfRules } from "./causes.js";
import { h, name } from "./dom.js";
import { findingList, remedyLine } from "./findings.js";
import { commandLine, count, sentence } from "./format.js";
import { publicationList } from "./publications.js";
import { inputList } from "./records.js";
import { runAddress } from "./router.js";
import {
  AWAITING,
  HELD,
  blocks,
  deedOf,
  isJobAtWork,
  isMoving,
  isReviewer,
  lastReview,
  lookOf,
  newestRound,
  withoutOracle,
} from "./runs.js";
import { inputPath } from "./tree-model.js";
import { awaited, copyButton, facts, prose, verdictBadge, when } from "./widgets.js";

/** @param {Run} run */
function reasonOf(run) {
  return run.history.at(-1)?.reason ?? null;
}

/** No finding stands for a missing oracle, so it is put in the shape of one. @param {Run} run */
function missingOracle(run) {
  const files = run.not_covered.map(withoutOracle).find(Boolean);
  return (
    files &&
    h(
      "ul.findings",
      h(
        "li.finding",
        verdictBadge("UNKNOWN"),
        h(
          "div",
          h(
            "p",
            h("strong", "Nothing shows that this is right: the policy names no oracle for it"),
          ),
          h("p.places", h("a.mono", { href: runAddress(run, "files") }, name(files))),
          remedyLine("read it yourself, or give it an oracle under `outputs` and verify again"),
        ),
      ),
    )
  );
}

/** @param {string[]} gaps */
function gapItems(gaps) {
  return gaps.map((gap) => h("li", prose(sentence(gap))));
}

/** @param {Run} run */
function scopeOfAccepting(run) {
  const doubts = run.findings.filter(blocks).length;
  const gaps = run.not_covered.filter((gap) => !withoutOracle(gap));
  return h(
    "div.scope",
    h(
      "div",
      h("h3", "Accepting would cover"),
      h(
        "ul",
        doubts > 0 &&
          h(
            "li",
            `What round ${newestRound(run)} left UNKNOWN: ${count(doubts, "finding")}, above`,
          ),
        gaps.length < run.not_covered.length &&
          h("li", "The files that no oracle checks, on your word"),
        h("li", `Releasing exactly these bytes: ${count(run.artifacts.length, "artifact")}`),
      ),
    ),
    h(
      "div",
      h("h3", "It would not cover"),
      h(
        "ul",
        h("li", "The verdicts: UNKNOWN stays UNKNOWN"),
        h("li", "Any new doubt in a later round, which holds the run again"),
        gapItems(gaps),
      ),
    ),
  );
}

/** A reviewer's words belong with the state that they explain. @param {Run} run */
function lastWord(run) {
  const outcome = lastReview(run);
  return (
    outcome &&
    h(
      "blockquote.last-word",
      h("p.message", outcome.reason),
      h("p.muted", name(outcome.actor), ` ${deedOf(outcome)} `, when(outcome.time)),
    )
  );
}

/** What is missing cannot be seen among the artifacts. @param {Run} run */
function deletedInputs(run) {
  const paths = new Set(run.deleted);
  const inputs = run.job.inputs.filter(({ path }) => paths.has(path));
  const title = `The job deleted ${count(paths.size, "file")} from its copy of the inputs`;
  return paths.size > 0 && h("div.deleted", h("h3", title), inputList(run, inputs));
}

/** @param {Run} run */
function nextStep(run) {
  if (isJobAtWork(run))
    return h("div.next-step", h("a", { href: runAddress(run, "logs") }, "Follow its output"));
  if (run.state === AWAITING || isMoving(run)) return null;
  const { owner, action, next_command: command } = run.recovery;
  const [, verb] = command?.split(" ") ?? [];
  return (
    action &&
    h(
      "div.next-step",
      h("p", h("strong", owner ? `Next, for the ${owner} ` : "Next "), prose(sentence(action))),
      verb === "logs" && h("a", { href: runAddress(run, "logs") }, "Open the logs"),
      command &&
        verb !== "logs" &&
        verb !== "show" &&
        h("p.command", h("span", command), copyButton(command, "command")),
    )
  );
}

/** @param {Run} run @param {string} topic @param {string[]} lines */
function boundaryLines(run, topic, lines) {
  if (lines.length === 0) return h("span.muted", "none");
  if (topic === "limits") return lines.join(" · ");
  const paragraphs = lines.map((line) => h("p", topic === "way back" ? prose(line) : name(line)));
  return topic === "command" && run.job.command
    ? [h("pre.command", commandLine(run.job.command)), ...paragraphs.slice(1)]
    : paragraphs;
}

/** The inputs have a row of their own, with links. @param {Run} run @param {string[]} lines */
function withoutInputs(run, lines) {
  const paths = new Set(run.job.inputs.map(inputPath));
  const pathIn = (/** @type {string} */ line) => /^(.*), [^,]+, frozen as \w+$/s.exec(line)?.[1];
  return lines.filter((line) => !paths.has(pathIn(line) ?? ""));
}

/** @param {Run} run @param {string} topic @param {string[]} lines @returns {[string, Child][]} */
function boundaryRows(run, topic, lines) {
  if (topic !== "files") return [[sentence(topic), boundaryLines(run, topic, lines)]];
  return [
    ["Inputs", inputList(run)],
    ["Files", boundaryLines(run, topic, withoutInputs(run, lines))],
  ];
}

/** @param {Run} run @param {Session} session */
function boundary(run, session) {
  if (!isReviewer(session) || run.authority.actor === session.name)
    return h("p.nothing", "Whoever may approve it can read what it may do.");
  return awaited(async () => {
    const topics = (await getBoundary(run)).boundary;
    return [
      h("h3", "All that the job may do"),
      facts(topics.flatMap(({ topic, lines }) => boundaryRows(run, topic, lines))),
    ];
  });
}

/** @param {Run} run */
export function headline(run) {
  const reason = reasonOf(run);
  if (run.state === AWAITING) return ["Why it waits", "It needs approval before it runs"];
  if (run.state === HELD)
    return ["Why it is held", titleOfRules(rulesOfReport(run)) || (reason ?? "Held")];
  if (run.authority.refusal) return ["Why it did not run", reason ?? "Refused"];
  if (run.state === "verified")
    return ["Where it stands", "Every required check passed, and an oracle says that it is right"];
  const isOpen = isMoving(run) || run.state === "manual" || run.state === "draft";
  const heading = isOpen ? "Where it stands" : "Why it cannot be released";
  if (run.state === "approved") return [heading, `Approved ${reason}`];
  // A reason may begin with the name of a person or a file, whose case matters.
  const isPlain = /^(the|its|accepted|rejected|withdrawn|cancelled) /.test(reason ?? "");
  return [heading, reason && isPlain ? sentence(reason) : (reason ?? lookOf(run.state)[0])];
}

/** @param {Run} run @param {Session} session */
export function whyPanel(run, session) {
  const [heading, cause] = headline(run);
  const isHeld = run.state === HELD;
  const awaitsReviewer = isHeld && run.recovery.owner === "reviewer";
  return h(
    `section.card.why.${lookOf(run.state)[1]}`,
    h("header", h("h2", heading), h("p.cause", name(cause))),
    run.state === AWAITING && boundary(run, session),
    lastWord(run),
    findingList(run, run.findings.filter(blocks)),
    isHeld && missingOracle(run),
    deletedInputs(run),
    publicationList(run),
    awaitsReviewer ? scopeOfAccepting(run) : nextStep(run),
    !awaitsReviewer &&
      run.not_covered.length > 0 &&
      h("div.scope", h("div", h("h3", "What nobody checked"), h("ul", gapItems(run.not_covered)))),
  );
}
