// Draws the open part of a tree, as one flat list of rows.
/** @import {Child} from "./dom.js" */
/** @import {Entry, Tree} from "./tree-model.js" */
import { fill, findVisible, h, name } from "./dom.js";
import { count, digits, size } from "./format.js";
import { icon } from "./icons.js";
import { spell } from "./text.js";
import { asideOf, iconOf, lineageOf, rankOf } from "./tree-model.js";
import { verdictDot } from "./widgets.js";

const ROWS_AT_A_TIME = 200;
const ARCHIVES_NAMED = 10;
const ARCHIVES_AT_A_TIME = 50;
const collator = new Intl.Collator("en", { numeric: true });

/**
 * What blocks the run comes first, so that folding never hides it. What is no artifact comes last.
 * @param {Entry} a
 * @param {Entry} b
 */
function inOrder(a, b) {
  const weight = (/** @type {Entry} */ entry) =>
    2 * Math.max(rankOf(entry.worst), 1) + Number(entry.kind === "folder");
  return (
    Number(!asideOf(b)) - Number(!asideOf(a)) ||
    weight(b) - weight(a) ||
    collator.compare(a.name, b.name)
  );
}

/** @param {Entry} entry */
const canOpen = (entry) => entry.isArchive || entry.children.length > 0;

export class TreeView {
  element = h("div.tree", {
    role: "tree",
    "aria-label": "Files",
    onkeydown: this.onKey.bind(this),
  });
  /** The open entries, and how many children each shows. @type {Map<Entry, number>} */
  opened = new Map();
  /** @type {Map<Element, Entry>} */
  rows = new Map();
  /** @type {Entry | null} */
  selected = null;
  filter = "";

  /**
   * @param {Tree} tree
   * @param {{choose: (entry: Entry) => void, list: (archive: Entry) => Promise<unknown>}} hooks
   */
  constructor(tree, hooks) {
    this.tree = tree;
    this.hooks = hooks;
    this.opened.set(tree.root, ROWS_AT_A_TIME);
  }

  /** Also opens a folder that is all its parent holds. @param {Entry} entry */
  async open(entry) {
    if (this.opened.has(entry)) return;
    this.opened.set(entry, ROWS_AT_A_TIME);
    if (entry.isArchive && !entry.isListed) await this.hooks.list(entry);
    if (entry.children.length === 1 && entry.children[0].kind === "folder")
      await this.open(entry.children[0]);
  }

  /** @param {Entry} entry */
  async toggle(entry) {
    if (!this.opened.delete(entry)) await this.open(entry);
    this.draw();
  }

  /** @param {Entry} entry */
  select(entry) {
    this.selected = entry;
    const opening = lineageOf(entry)
      .slice(1)
      .map((holder) => this.open(holder));
    this.draw();
    Promise.all(opening).then(() => {
      this.draw();
      const [row] = findVisible(this.element, "[aria-selected=true]");
      const isInView =
        row &&
        Math.abs(row.offsetTop - this.element.scrollTop - this.element.clientHeight / 2) <
          this.element.clientHeight / 2 - row.offsetHeight;
      if (row && !isInView) this.element.scrollTop = row.offsetTop - this.element.clientHeight / 2;
    });
  }

  draw() {
    const focused = document.activeElement && this.rows.get(document.activeElement);
    this.rows.clear();
    const rows = this.filter ? this.matchingRows() : this.rowsBeneath(this.tree.root, 1);
    fill(this.element, rows);
    const rowOf = (/** @type {Entry | null | undefined} */ wanted) =>
      rows.find((row) => wanted && this.rows.get(row) === wanted);
    const stop = rowOf(focused) ?? rowOf(this.selected) ?? rows[0];
    if (stop) stop.tabIndex = 0;
    if (focused) stop?.focus({ preventScroll: true });
  }

  matchingRows() {
    const matches = [...this.tree.entries.values()].filter(
      (entry) => entry.kind !== "folder" && spell(entry.path).toLowerCase().includes(this.filter),
    );
    const left = matches.length - ROWS_AT_A_TIME;
    const rows = matches.slice(0, ROWS_AT_A_TIME).map((entry) => this.row(entry, 1, entry.path));
    return [
      ...rows,
      ...(left > 0 ? [remarkRow(`${digits(left)} more match.`)] : []),
      ...(rows.length === 0 ? [remarkRow("Nothing matches.")] : []),
      ...this.unsearchedRows(),
    ];
  }

  /** Says which archives the filter did not see into, and offers to list them. */
  unsearchedRows() {
    const archives = this.tree.unlisted();
    if (archives.length === 0) return [];
    const names = archives
      .slice(0, ARCHIVES_NAMED)
      .map(({ path, isListCut }, index) => [
        index > 0 && ", ",
        name(path),
        isListCut && " (in part)",
      ]);
    const others = archives.length - names.length;
    const remark = remarkRow(
      "Not searched: ",
      ...names,
      others > 0 && ` and ${digits(others)} more`,
      ".",
    );
    const closed = archives.filter(({ isListed }) => !isListed).slice(0, ARCHIVES_AT_A_TIME);
    const onclick = async () => {
      for (const archive of closed) await this.hooks.list(archive);
      this.draw();
    };
    const offer = h(
      "div.tree-row.more-row.remark",
      { role: "treeitem", tabindex: -1, onclick },
      `Search ${count(closed.length, "more archive")}`,
    );
    return closed.length > 0 ? [remark, offer] : [remark];
  }

  /** @param {Entry} parent @param {number} level @returns {HTMLElement[]} */
  rowsBeneath(parent, level) {
    const most = this.opened.get(parent) ?? 0;
    if (most === 0) return [];
    const chosen = this.selected ? lineageOf(this.selected) : [];
    const shown = parent.children
      .sort(inOrder)
      .filter((entry, index) => index < most || chosen.includes(entry));
    const rows = shown.flatMap((entry) => [
      this.row(entry, level, entry.name),
      ...this.rowsBeneath(entry, level + 1),
    ]);
    const left = parent.children.length - shown.length;
    return left > 0 ? [...rows, this.moreRow(parent, level, left)] : rows;
  }

  /** @param {Entry} parent @param {number} level @param {number} left */
  moreRow(parent, level, left) {
    const onclick = () => {
      const at = [...this.element.children].indexOf(row);
      this.opened.set(parent, (this.opened.get(parent) ?? 0) + ROWS_AT_A_TIME);
      this.draw();
      findVisible(this.element, ".tree-row")[at]?.focus();
    };
    const row = h(
      "div.tree-row.more-row",
      { role: "treeitem", "aria-level": level, tabindex: -1, onclick },
      indent(level + 1),
      `Show more (${digits(left)} left)`,
    );
    return row;
  }

  /** @param {Entry} entry @param {number} level @param {string} label */
  row(entry, level, label) {
    const opens = canOpen(entry) && !this.filter;
    const isFile = entry.kind !== "folder" || entry.findings.length > 0;
    const onclick = (/** @type {Event} */ event) => {
      const isOnTwisty = /** @type {Element} */ (event.target).closest(".twisty");
      if (opens && (isOnTwisty || entry.kind === "folder" || !this.opened.has(entry)))
        this.toggle(entry);
      if (isFile && !(opens && isOnTwisty)) this.hooks.choose(entry);
    };
    const row = h(
      "div.tree-row",
      {
        role: "treeitem",
        tabindex: -1,
        title: entry.path,
        onclick,
        "aria-level": level,
        "aria-selected": entry === this.selected,
        "aria-expanded": opens ? this.opened.has(entry) : null,
        "data-row": isFile ? "opens" : null,
      },
      indent(level),
      h("span.twisty", opens && icon("right")),
      icon(iconOf(entry)),
      h("span.tree-name", name(label)),
      entry.copies > 1 && h("span.chip", `× ${entry.copies}`),
      entry.worst && verdictDot(entry.worst),
      entry.kind === "file" && entry.size !== undefined && h("span.tree-size", size(entry.size)),
    );
    this.rows.set(row, entry);
    return row;
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const row = /** @type {HTMLElement} */ (event.target);
    const entry = this.rows.get(row);
    const rows = findVisible(this.element, ".tree-row");
    const at = rows.indexOf(row);
    /** @type {Record<string, () => unknown>} */
    const actions = {
      ArrowDown: () => rows[at + 1]?.focus(),
      ArrowUp: () => rows[at - 1]?.focus(),
      ArrowRight: () =>
        entry && row.ariaExpanded === "false" ? this.toggle(entry) : rows[at + 1]?.focus(),
      ArrowLeft: () =>
        entry &&
        (row.ariaExpanded === "true"
          ? this.toggle(entry)
          : rows.find((other) => this.rows.get(other) === entry.parent)?.focus()),
      Home: () => rows[0].focus(),
      End: () => rows.at(-1)?.focus(),
      Enter: () => row.click(),
      " ": () => row.click(),
    };
    if (event.altKey || event.metaKey || !actions[event.key]) return;
    event.preventDefault();
    actions[event.key]();
  }
}

/** @param {...Child} text */
function remarkRow(...text) {
  return h("div.tree-row.muted.remark", { role: "treeitem", tabindex: -1 }, h("span", ...text));
}

/** @param {number} level */
function indent(level) {
  return Array.from({ length: Math.min(level - 1, 12) }, () => h("span.indent"));
}
