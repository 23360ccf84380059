// One run: its heading, four tabs, and the decision form.
/** @import {Page, Route, Run, Session, Visit} from "./types.js" */
import { act, getRun } from "./api.js";
import { changesTab } from "./changes.js";
import { decisionDock } from "./decision.js";
import { fill, h, name } from "./dom.js";
import { loadDraft, saveDraft } from "./drafts.js";
import { evidenceTab } from "./evidence.js";
import { filesTab } from "./files.js";
import { digits } from "./format.js";
import { icon } from "./icons.js";
import { logsTab } from "./logs.js";
import { poll } from "./poll.js";
import { queue } from "./queue.js";
import { QUEUE, go, runAddress } from "./router.js";
import {
  AWAITING,
  HELD,
  hasOutcome,
  isMoving,
  isReleasable,
  isReviewer,
  newestRound,
} from "./runs.js";
import { headline } from "./why.js";
import {
  button,
  copyButton,
  explain,
  labelChips,
  notice,
  stateBadge,
  toast,
  when,
} from "./widgets.js";

/**
 * `follow` is called once the tab is on the page, and again whenever the address changes.
 * @typedef {{element: HTMLElement, follow?: (query: URLSearchParams) => void}} Tab
 */

/** @type {{slug: string, label: string, make: (run: Run, session: Session) => Tab}[]} */
const TABS = [
  { slug: "", label: "Evidence", make: evidenceTab },
  { slug: "files", label: "Files", make: filesTab },
  { slug: "changes", label: "Changes", make: changesTab },
  { slug: "logs", label: "Logs", make: logsTab },
];

/**
 * Records are only ever appended, so their numbers tell whether a run has changed.
 * @param {Run} run
 */
function versionOf(run) {
  return [run.attempt_id, run.history.length, run.verifications.length, run.outcomes.length].join();
}

/** @param {Run} run */
function titleOf(run) {
  return run.policy.name ?? "default policy";
}

/** Keeps the cause in view on the other tabs. @param {Run} run */
function reminder(run) {
  return h("span.reminder.wide-only", run.state === HELD && "Held: ", name(headline(run)[1]));
}

/** @param {Run} run */
function queueSteps(run) {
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
            title: `${label} (${key})`,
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

class RunView {
  element = h("div.run");
  panel = h("div.panel");
  steps = h("span.steps");
  /** Tabs are kept once made, with what was opened in them. @type {Map<string, Tab>} */
  tabs = new Map();
  /** @type {HTMLAnchorElement[]} */
  links = [];
  /** The run has been decided, so what is shown is out of date. */
  isSpent = false;

  /** @param {Run} run @param {Visit} visit */
  constructor(run, { route, session, signal }) {
    this.run = run;
    this.route = route;
    this.session = session;
    this.signal = signal;
    // A report grows with its files, so a large one is asked for less often.
    const pauseMs = () =>
      Math.max(isMoving(this.run) ? 1000 : 15_000, this.run.artifacts.length * 20);
    this.refresh = poll(() => this.catchUp(), pauseMs, signal);
    queue.addEventListener("change", () => fill(this.steps, queueSteps(this.run)), { signal });
    this.show(run);
  }

  /** @param {Run} run @param {string} [news] */
  show(run, news) {
    this.run = run;
    this.tabs.clear();
    this.links = TABS.map(({ slug, label }, index) =>
      h(
        "a",
        { href: runAddress(run, slug), "data-key": index + 1 },
        label,
        slug === "files" && h("span.count", digits(run.artifacts.length + run.job.inputs.length)),
      ),
    );
    const dock = decisionDock(run, this.session, {
      decided: this.decided.bind(this),
      refresh: this.refresh,
    });
    if (news) dock.prepend(h("div", { role: "alert" }, notice(news)));
    fill(this.steps, queueSteps(run));
    fill(
      this.element,
      this.heading(),
      h("nav.tabs", { "aria-label": "Run" }, this.links, reminder(run)),
      this.panel,
      dock,
    );
    this.follow(this.route);
  }

  heading() {
    const { run } = this;
    return h(
      "header.run-head",
      h(
        "div.run-title",
        h("h1", name(titleOf(run))),
        stateBadge(run.state),
        hasOutcome(run, "release") && h("span.state.plain", icon("leave"), "Released"),
        h("span.end", this.actions(), this.steps),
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
    );
  }

  actions() {
    const { run } = this;
    const isChecked =
      run.state === HELD ||
      isReleasable(run) ||
      (run.state === "artifact_rejected" && !hasOutcome(run, "reject"));
    const mayCancel =
      isMoving(run) &&
      run.state !== "cancel_requested" &&
      (isReviewer(this.session) || run.authority.actor === this.session.name);
    return [
      isChecked &&
        isReviewer(this.session) &&
        this.actionButton("Verify again", "Verifying…", "reverify"),
      mayCancel && this.actionButton("Cancel the run", "Cancelling…", "cancel"),
    ];
  }

  /** @param {string} label @param {string} meanwhile @param {string} action */
  actionButton(label, meanwhile, action) {
    const element = button(label, async () => {
      element.disabled = true;
      fill(element, meanwhile);
      try {
        const run = await act(this.run, action, {});
        this.showChanged(run);
        if (action === "reverify") toast(`Verified again: round ${newestRound(run)}.`);
      } catch (error) {
        toast(explain(error).message);
        element.disabled = false;
        fill(element, label);
      }
    });
    return element;
  }

  /** @param {Route} route */
  follow(route) {
    const [section, id, slug = ""] = route.parts;
    const isThisRun = section === "runs" && [this.route.parts[1], this.run.run_id].includes(id);
    if (!isThisRun || this.isSpent) return false;
    this.route = route;
    const wanted = TABS.find((tab) => tab.slug === slug) ?? TABS[0];
    const tab = this.tabs.get(wanted.slug) ?? wanted.make(this.run, this.session);
    this.tabs.set(wanted.slug, tab);
    this.links.forEach(
      (link, index) => (link.ariaCurrent = TABS[index] === wanted ? "page" : null),
    );
    if (!tab.element.parentNode) {
      fill(this.panel, tab.element);
      scrollTo(0, 0);
    }
    tab.follow?.(route.query);
    return true;
  }

  /**
   * What was chosen was chosen on other evidence, so it has to be chosen again.
   * @param {Run} run
   * @param {string} [news]
   */
  showChanged(run, news) {
    saveDraft(run, { ...loadDraft(run), choice: "" });
    queue.reconcile(run);
    this.show(run, news);
  }

  async catchUp() {
    const run = await getRun(this.run.attempt_id);
    if (this.isSpent || this.signal.aborted || versionOf(run) === versionOf(this.run)) return;
    const wasTyping = document.activeElement?.matches(".dock textarea");
    this.showChanged(
      run,
      isMoving(this.run)
        ? ""
        : "This run changed while you were reading. The page now shows it as it stands.",
    );
    if (wasTyping) this.element.querySelector("textarea")?.focus();
  }

  /** @param {Run} run @param {string} done */
  async decided(run, done) {
    if ([HELD, AWAITING].includes(this.run.state)) await this.moveOn();
    else this.show(run);
    const link = h(
      "a",
      { href: runAddress(run) },
      name(titleOf(run)),
      ` ${run.run_id.slice(0, 8)}`,
    );
    toast(`${done} `, link, ".");
  }

  /** Goes to the next run that still waits, or else to the queue. */
  async moveOn() {
    this.isSpent = true;
    const following = queue.after(this.run.run_id, this.session);
    await queue.load().catch(() => {});
    const next = following.find(({ run_id }) => queue.indexOf(run_id) >= 0);
    if (!this.signal.aborted) go(next ? runAddress(next) : QUEUE);
  }
}

/** @param {Visit} visit @returns {Promise<Page>} */
export async function runPage(visit) {
  const run = await getRun(visit.route.parts[1]);
  const view = new RunView(run, visit);
  queue.lastOpened = run.run_id;
  queue.reconcile(run);
  return {
    title: `${titleOf(run)} ${run.run_id.slice(0, 8)}`,
    element: view.element,
    follow: (route) => view.follow(route),
  };
}
