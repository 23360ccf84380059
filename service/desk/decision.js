// The form at the foot of a run's page.
/** @import {Run, Session} from "./types.js" */
/** @import {Draft} from "./drafts.js" */
import { act, hasStatus } from "./api.js";
import { fill, h, name } from "./dom.js";
import { dropDraft, loadDraft, saveDraft } from "./drafts.js";
import { sentence } from "./format.js";
import { icon } from "./icons.js";
import {
  AWAITING,
  HELD,
  hasOutcome,
  isMoving,
  isReleasable,
  isReviewer,
  newestRound,
} from "./runs.js";
import { explain, notice } from "./widgets.js";

/**
 * @typedef {object} Choice
 * @property {string} label
 * @property {string} done
 * @property {string} effect
 * @property {string} tone
 * @property {string} [key]
 * @property {boolean} [reasonIsOptional]
 * @property {(run: Run, draft: Draft) => Promise<Run>} send
 */

/** @param {string} decision @returns {Choice["send"]} */
const review =
  (decision) =>
  (run, { reason, pilot }) =>
    act(run, "review", {
      decision,
      reason,
      round: newestRound(run),
      ...(decision === "accept" && { pilot }),
    });

/** @param {string} decision @returns {Choice["send"]} */
const approve =
  (decision) =>
  (run, { reason }) =>
    act(run, "approve", { decision, ...(reason && { reason }) });

/** @type {Record<string, Choice>} */
const CHOICES = {
  accept: {
    label: "Accept",
    done: "Accepted",
    key: "a",
    tone: "decided",
    send: review("accept"),
    effect: "These bytes can then be released, on your word. UNKNOWN stays UNKNOWN.",
  },
  defer: {
    label: "Defer",
    done: "Deferred",
    key: "d",
    tone: "plain",
    send: review("defer"),
    effect: "Your reason is recorded, and the run stays in the queue.",
  },
  reject: {
    label: "Reject",
    done: "Rejected",
    key: "r",
    tone: "fail",
    send: review("reject"),
    effect: "This is final: the run can never be released.",
  },
  approve: {
    label: "Approve",
    done: "Approved",
    key: "a",
    tone: "decided",
    send: approve("approve"),
    reasonIsOptional: true,
    effect: "The job starts by itself and runs once. Its output is checked like any other.",
  },
  refuse: {
    label: "Refuse",
    done: "Refused",
    key: "r",
    tone: "fail",
    send: approve("refuse"),
    effect: "The job does not run.",
  },
  withdraw: {
    label: "Withdraw",
    done: "Withdrew",
    tone: "fail",
    send: (run, { reason }) => act(run, "rollback", { reason }),
    effect: "This is final, and bars any further release. Copies already made stay where they are.",
  },
};

/** @param {Run} run */
function choicesFor(run) {
  if (run.state === HELD) return ["accept", "defer", "reject"];
  if (run.state === AWAITING) return ["approve", "refuse"];
  const isOut = hasOutcome(run, "release") && run.state !== "rolled_back";
  return isReleasable(run) || isOut ? ["withdraw"] : [];
}

/**
 * Why this person has nothing to decide, if that is so.
 * @param {Run} run
 * @param {Session} session
 */
function obstacle(run, session) {
  if (choicesFor(run).length === 0) {
    if (isMoving(run)) return "There is nothing to decide yet. This page follows the run.";
    return run.state === "artifact_rejected" && !hasOutcome(run, "reject")
      ? "A FAIL cannot be accepted. It stands until the same check passes or a waiver covers it."
      : run.state === "draft"
        ? "There is nothing to decide: the job has not been started."
        : "There is nothing to decide: this attempt can never be released.";
  }
  if (!isReviewer(session))
    return `Deciding takes a reviewer or an admin, and you are signed in as a ${session.role}.`;
  const isOwn = run.authority.actor === session.name && [HELD, AWAITING].includes(run.state);
  return isOwn ? "This is your own run, so somebody else has to decide." : null;
}

/**
 * @typedef {object} Hooks
 * @property {(run: Run, done: string) => unknown} decided
 * @property {() => Promise<unknown>} refresh called when the run may have changed meanwhile
 */

class DecisionForm {
  /** @param {Run} run @param {Hooks} hooks */
  constructor(run, hooks) {
    this.run = run;
    this.hooks = hooks;
    const draft = loadDraft(run);
    this.radios = choicesFor(run).map((value) =>
      h("input", { type: "radio", name: "choice", value, checked: value === draft.choice }),
    );
    this.reason = h("textarea", { "aria-label": "Reason", "aria-describedby": "effect", rows: 1 });
    this.reason.value = draft.reason;
    this.pilot = h("input", { type: "checkbox", checked: draft.pilot });
    this.pilotLabel = h("label.pilot", this.pilot, "For limited use (pilot)");
    this.submit = h("button");
    this.effect = h("span", { id: "effect" });
    this.problem = h("div", { role: "alert" });
    this.element = h(
      "form.decision",
      {
        oninput: () => this.edited(),
        onsubmit: this.onSubmit.bind(this),
        onkeydown: this.onKey.bind(this),
      },
      this.problem,
      h(
        "div.decision-row",
        h(
          "div.choices",
          { role: "radiogroup", "aria-label": "Decision" },
          this.radios.map((radio) => this.choiceLabel(radio)),
        ),
        h(
          "span.muted.idle",
          "There is nothing to review. If it turns out to be wrong, withdraw it.",
        ),
        this.reason,
        this.submit,
      ),
      h(
        "p.decision-note",
        this.effect,
        this.pilotLabel,
        h("span.end.wide-only", h("kbd", "Ctrl+Enter"), " records it"),
      ),
    );
    this.draw();
  }

  /** @param {HTMLInputElement} radio */
  choiceLabel(radio) {
    const { label, tone, key } = CHOICES[radio.value];
    const onclick = (/** @type {MouseEvent} */ event) => {
      // Arrow keys click the radio too, and should not be thrown out of the group.
      if (event.target === radio && event.detail === 0) return;
      if (event.target !== radio) event.preventDefault();
      const takesItBack = event.detail === 1 && loadDraft(this.run).choice === radio.value;
      radio.checked = !takesItBack;
      this.edited();
      if (radio.checked) this.reason.focus();
    };
    return h(
      `label.${tone}`,
      { "data-key": key, onclick },
      radio,
      label,
      key && h("kbd", { "aria-hidden": true }, key),
    );
  }

  /** @returns {Draft} */
  get draft() {
    const choice = this.radios.find((radio) => radio.checked)?.value ?? "";
    return { choice, reason: this.reason.value, pilot: this.pilot.checked };
  }

  edited() {
    saveDraft(this.run, this.draft);
    fill(this.problem);
    this.draw();
  }

  draw() {
    const chosen = this.draft.choice;
    const choice = chosen ? CHOICES[chosen] : null;
    this.element.classList.toggle("untouched", !choice && !this.reason.value);
    this.element.classList.toggle("optional", this.radios.length === 1);
    this.reason.placeholder = choice?.reasonIsOptional
      ? "Reason (optional)"
      : "Reason: what did you check?";
    this.pilotLabel.hidden = chosen !== "accept";
    this.submit.className = `button ${choice ? `primary ${choice.tone}` : ""}`;
    fill(this.submit, choice ? `${choice.label} this run` : "Record");
    fill(
      this.effect,
      choice?.effect ?? "A decision is recorded with your name and reason, and is never rewritten.",
    );
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) this.onSubmit(event);
  }

  /** @param {Event} event */
  async onSubmit(event) {
    event.preventDefault();
    const draft = { ...this.draft, reason: this.reason.value.trim() };
    const choice = CHOICES[draft.choice];
    if (this.submit.ariaDisabled) return;
    if (!choice) return this.complain("Choose a decision first.", this.radios[0]);
    if (!draft.reason && !choice.reasonIsOptional)
      return this.complain("Give a reason, for whoever reads this later.", this.reason);
    this.submit.ariaDisabled = "true";
    try {
      const decided = await choice.send(this.run, draft);
      dropDraft(this.run);
      await this.hooks.decided(decided, choice.done);
    } catch (error) {
      const { message, remedy } = explain(error);
      const doubt = hasStatus(error, 0) ? "This may not have been recorded. " : "Not recorded. ";
      fill(this.problem, notice(doubt, sentence(message), ". ", remedy));
      this.submit.ariaDisabled = null;
      if (hasStatus(error, 400, 409)) await this.hooks.refresh();
    }
  }

  /** @param {string} text @param {HTMLElement} field */
  complain(text, field) {
    fill(this.problem, notice(text));
    field.focus();
  }
}

/** @param {Run} run @param {Session} session @param {Hooks} hooks */
export function decisionDock(run, session, hooks) {
  const why = obstacle(run, session);
  const { reason } = loadDraft(run);
  return h(
    "section.dock",
    { "aria-label": "Decision" },
    why
      ? h(
          "p.no-decision",
          icon("flag"),
          h("span", why, reason && [" You had written: ", h("q", name(reason))]),
        )
      : new DecisionForm(run, hooks).element,
  );
}
