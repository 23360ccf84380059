// The runs that wait for a person, in the order in which the desk offers them.
/** @import {Session, Summary} from "./types.js" */
import { listRuns } from "./api.js";
import { keyOfGroup } from "./causes.js";
import { AWAITING, HELD, groupBy } from "./runs.js";

const MOST_OF_A_STATE = "1000";

/** Says "change" when the runs are no longer the same. */
class Queue extends EventTarget {
  /**
   * By their whole set of causes. The oldest run is the first of its group, and its group the first.
   * @type {Summary[][]}
   */
  groups = [];
  /** @type {Summary[]} */
  runs = [];
  /**
   * Rejected after their release, and not yet withdrawn.
   * @type {Summary[]}
   */
  alarms = [];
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
    const limit = MOST_OF_A_STATE;
    const [alarms, ...lists] = await Promise.all([
      listRuns({ state: "artifact_rejected", released: "true", limit }),
      ...[HELD, AWAITING].map((state) => listRuns({ state, order: "oldest", limit })),
    ]);
    if (turn !== this.#loads && this.runs.length > 0) return;
    this.isCut = lists.some((list) => list.next);
    this.#take(
      lists.flatMap((list) => list.runs),
      alarms.runs,
    );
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
    this.#take([], []);
  }

  /** @param {Summary[]} runs @param {Summary[]} alarms */
  #take(runs, alarms) {
    runs.sort((a, b) => a.created_at.localeCompare(b.created_at));
    const groups = groupBy(runs, keyOfGroup);
    for (const [first] of groups) {
      if (!this.#places.has(keyOfGroup(first)))
        this.#places.set(keyOfGroup(first), this.#places.size);
    }
    const placeOf = (/** @type {Summary[]} */ [first]) => this.#places.get(keyOfGroup(first)) ?? 0;
    groups.sort((a, b) => placeOf(a) - placeOf(b));
    if (JSON.stringify([groups, alarms]) === JSON.stringify([this.groups, this.alarms])) return;
    this.alarms = alarms;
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
