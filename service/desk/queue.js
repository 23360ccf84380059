// The runs that wait for a person, in the order in which the desk offers them.
/** @import {Session, Summary} from "./types.js" */
import { listRuns } from "./api.js";
import { AWAITING, HELD, groupBy } from "./runs.js";

const MOST_OF_A_STATE = "1000";

/** A rule, or a whole family of them, in a few words. @type {Record<string, string>} */
const RULE_TITLES = {
  "archive.encrypted": "Encrypted, so not checked",
  "archive.unsupported": "In a format that cannot be opened",
  "archive.undecoded": "Data that was not decoded",
  "archive.damaged": "A damaged archive inside another",
  "malware.no_signatures": "No malware signatures",
  "malware.partial_signatures": "Some malware signatures are missing",
  "malware.vanished": "The signature that matched has vanished",
  "malware.stale": "The malware signatures are out of date",
  "malware.incomplete": "Not fully scanned for malware",
  "active.pickle_import": "A pickle imports something unfamiliar",
  "active.model_code": "A model carries code",
  "yara.incomplete": "Not fully scanned by the YARA rules",
  "active.unreadable": "Part of a document could not be read",
  "check.crashed": "A check crashed",
  "check.timeout": "A check ran out of time",
  "check.skipped": "A check was skipped",
  check: "A check could not finish",
  oracle: "An oracle could not tell",
};

/**
 * Takes a run's `reason` apart: what it shares with other runs, and where it applies in this one.
 * @param {Pick<Summary, "state" | "reason">} run
 * @returns {{title: string, rule?: string, place?: string}}
 */
export function causeOf({ state, reason }) {
  if (state === AWAITING) return { title: "Waiting for approval to run" };
  const [, unchecked] = /^no oracle checks (.*)$/s.exec(reason ?? "") ?? [];
  if (unchecked) return { title: "No oracle checks the output", place: unchecked };
  const [, rule, family, place] = /^(([a-z]+)\.\S+)(?: in (.*))?$/s.exec(reason ?? "") ?? [];
  if (rule)
    return {
      title: RULE_TITLES[rule] ?? RULE_TITLES[family] ?? "A check could not tell",
      rule,
      place,
    };
  return { title: reason ?? "Held" };
}

/** @param {Summary} run */
function keyOf(run) {
  const { rule, title } = causeOf(run);
  return rule ?? title;
}

/** Says "change" when the runs are no longer the same. */
class Queue extends EventTarget {
  /**
   * By cause. The oldest run is the first of its group, and its group the first.
   * @type {Summary[][]}
   */
  groups = [];
  /** @type {Summary[]} */
  runs = [];
  isCut = false;
  /** The run last opened, where the queue's page puts the focus. */
  lastOpened = "";
  #loads = 0;
  /**
   * Groups keep their places while somebody works through them, so that none is passed over.
   * @type {Map<string, number>}
   */
  #places = new Map();

  async load() {
    const turn = ++this.#loads;
    const lists = await Promise.all(
      [HELD, AWAITING].map((state) => listRuns({ state, order: "oldest", limit: MOST_OF_A_STATE })),
    );
    if (turn !== this.#loads && this.runs.length > 0) return;
    this.isCut = lists.some((list) => list.next);
    this.#take(lists.flatMap((list) => list.runs));
  }

  /** Puts the group with the oldest run first again. */
  loadAfresh() {
    this.#places.clear();
    return this.load();
  }

  /**
   * Loads again if a run shows that the queue is behind.
   * @param {Pick<Summary, "run_id" | "state">} run
   */
  reconcile({ run_id, state }) {
    const belongs = state === HELD || state === AWAITING;
    const isListed = this.indexOf(run_id) >= 0;
    if (belongs !== isListed) this.load().catch(() => {});
  }

  clear() {
    this.#take([]);
  }

  /** @param {Summary[]} runs */
  #take(runs) {
    runs.sort((a, b) => a.created_at.localeCompare(b.created_at));
    const groups = groupBy(runs, keyOf);
    for (const [first] of groups) {
      if (!this.#places.has(keyOf(first))) this.#places.set(keyOf(first), this.#places.size);
    }
    const placeOf = (/** @type {Summary[]} */ [first]) => this.#places.get(keyOf(first)) ?? 0;
    groups.sort((a, b) => placeOf(a) - placeOf(b));
    if (JSON.stringify(groups) === JSON.stringify(this.groups)) return;
    this.groups = groups;
    this.runs = groups.flat();
    this.dispatchEvent(new Event("change"));
  }

  /** @param {string} id */
  indexOf(id) {
    return this.runs.findIndex((run) => run.run_id === id);
  }

  /**
   * The runs after this one that `session` may decide.
   * @param {string} id
   * @param {Session} session
   */
  after(id, session) {
    return this.runs.slice(this.indexOf(id) + 1).filter((run) => run.actor !== session.name);
  }
}

export const queue = new Queue();
