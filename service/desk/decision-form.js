// A choice, a reason and a button. It is no <form>, in which Enter on any input would submit.
/** @import {Choice} from "./choices.js" */
/** @import {Decision} from "./recording.js" */
import { ACCEPT, VERIFY } from "./choices.js";
import { fill, h } from "./dom.js";
import { chord } from "./keys.js";
import { notice } from "./widgets.js";

/**
 * @typedef {object} Terms
 * @property {Choice[]} choices those on offer; none if `chosen` is given
 * @property {Choice} [chosen]
 * @property {string} subject "this run"
 * @property {(decision: Decision) => unknown} record
 */

/** @param {Choice} choice @param {string} subject */
export function command(choice, subject) {
  if (choice === VERIFY) return `Verify ${subject} again`;
  return choice.command ?? `${choice.label} ${subject}`;
}

export class DecisionForm {
  reason = h("textarea", { "aria-label": "Reason", "aria-describedby": "effect", rows: 1 });
  pilot = h("input", { type: "checkbox", onclick: () => this.focus() });
  pilotLabel = h("label.pilot", this.pilot, "For limited use (pilot)");
  submit = h("button", { type: "button", onclick: this.onSubmit.bind(this) });
  effect = h("span", { id: "effect" });
  problem = h("div", { role: "alert" });

  /** @param {Terms} terms */
  constructor(terms) {
    const prompt = terms.choices[0]?.prompt;
    this.terms = terms;
    this.radios = terms.choices.map(() => h("input", { type: "radio", name: "choice" }));
    this.choices = h(
      "fieldset.choices",
      { role: "radiogroup", "aria-label": "Decision", hidden: terms.choices.length === 0 },
      terms.choices.map((choice, index) => this.choiceLabel(choice, this.radios[index])),
    );
    this.element = h(
      prompt ? "div.decision.optional" : "div.decision",
      { tabindex: -1, oninput: () => this.draw(), onkeydown: this.onKey.bind(this) },
      this.problem,
      h("div.decision-row", this.choices, h("span.muted.idle", prompt), this.reason, this.submit),
      h(
        "p.decision-note",
        this.effect,
        this.pilotLabel,
        h("span.end.wide-only", h("kbd", "Ctrl+Enter"), " records it"),
      ),
    );
    this.draw();
  }

  /** @param {Choice} choice @param {HTMLInputElement} radio */
  choiceLabel({ label, tone, key }, radio) {
    let wasChosen = false;
    const onpointerdown = () => (wasChosen = radio.checked);
    const onclick = (/** @type {MouseEvent} */ event) => {
      // Arrow keys click the radio too, and should not be thrown out of the group.
      if (this.choices.disabled || (event.target === radio && event.detail === 0)) return;
      if (event.target !== radio) event.preventDefault();
      radio.checked = !(event.detail === 1 && wasChosen);
      this.draw();
      if (radio.checked) this.focus();
    };
    return h(
      `label.${tone}`,
      { "data-key": key, onpointerdown, onclick },
      radio,
      label,
      key && h("kbd", { "aria-hidden": true }, chord(key)),
    );
  }

  /** @returns {Choice | undefined} */
  get choice() {
    return this.terms.chosen ?? this.terms.choices[this.radios.findIndex((each) => each.checked)];
  }

  focus() {
    (this.reason.hidden ? this.element : this.reason).focus();
  }

  draw() {
    const { choice } = this;
    this.element.classList.toggle("untouched", !choice && !this.reason.value);
    this.reason.hidden = choice?.reason === "none";
    this.reason.placeholder =
      choice?.reason === "optional" ? "Reason (optional)" : "Reason: what did you check?";
    this.pilotLabel.hidden = choice !== ACCEPT;
    this.submit.className = `button ${choice ? `primary ${choice.tone}` : ""}`;
    fill(this.problem);
    fill(this.submit, choice ? command(choice, this.terms.subject) : "Record");
    fill(
      this.effect,
      choice?.effect ?? "A decision is recorded with your name and reason, and is never rewritten.",
    );
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    if (!event.repeat && !event.isComposing) this.record();
  }

  /** The second half of a double click was meant for what stood here before. @param {MouseEvent} event */
  onSubmit(event) {
    if (event.detail < 2) this.record();
  }

  /** A form records once. Whatever comes of it, the next decision gets a new one. */
  record() {
    const { choice } = this;
    const reason = this.reason.hidden ? "" : this.reason.value.trim();
    if (this.element.inert) return;
    if (this.choices.disabled) return this.complain("Not recorded. Read the notice first.");
    if (!choice) return this.complain("Not recorded. Choose a decision first.");
    if (!reason && choice.reason === "needed")
      return this.complain("Give a reason, for whoever reads this later.");
    this.element.inert = true;
    fill(this.submit, "Recording…");
    this.terms.record({ choice, reason, pilot: choice === ACCEPT && this.pilot.checked });
  }

  /** @param {string} text */
  complain(text) {
    fill(this.problem, notice(text));
    this.focus();
  }
}
