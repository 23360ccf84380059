// The second tab: the tree, and beside it the chosen file.
/** @import {Entry} from "./tree-model.js" */
/** @import {Run, Session} from "./types.js" */
import { getPreview } from "./api.js";
import { fill, h, name } from "./dom.js";
import { MOST_BYTES, previewPane } from "./preview.js";
import { currentRoute, fileAddress, go } from "./router.js";
import { isReviewer } from "./runs.js";
import { rankOf, treeOf } from "./tree-model.js";
import { TreeView } from "./tree.js";
import { blank, explain, toast } from "./widgets.js";

class FilesTab {
  pane = h("div.card.pane");
  /** @type {Map<Entry, Promise<void>>} */
  listings = new Map();
  shownAddress = "";

  /** @param {Run} run @param {Session} session */
  constructor(run, session) {
    this.run = run;
    this.mayRead = isReviewer(session);
    this.tree = treeOf(run);
    this.view = new TreeView(this.tree, {
      choose: (entry) => go(fileAddress(run, entry.path)),
      list: (archive) => this.list(archive),
    });
    const oninput = () => {
      this.view.filter = filter.value.trim().toLowerCase();
      this.view.draw();
    };
    const filter = h("input", {
      type: "search",
      "aria-label": "Filter the files",
      placeholder: "Filter the files",
      "data-key": "f",
      spellcheck: "false",
      oninput,
    });
    this.element = h("div.files", h("div.card.browser", filter, this.view.element), this.pane);
    this.view.draw();
  }

  /** @param {Entry} archive */
  list(archive) {
    const listing = this.listings.get(archive) ?? this.fetchList(archive);
    this.listings.set(archive, listing);
    return listing;
  }

  /** @param {Entry} archive */
  async fetchList(archive) {
    if (!this.mayRead) return;
    try {
      const list = await getPreview(this.run, archive.path, { limit: `${MOST_BYTES}` });
      this.tree.takeList(archive, list);
      if (list.cut && list.kind === "archive")
        toast(name(archive.name), " has more members than can be listed.");
    } catch (error) {
      this.listings.delete(archive);
      toast(explain(error).message);
    }
  }

  /** Lists the archives on the way to `path`, until it is known. @param {string} path */
  async find(path) {
    let tried = null;
    for (
      let holder;
      !this.tree.entries.has(path) && (holder = this.tree.holderOf(path)) !== tried;
      tried = holder
    ) {
      if (holder) await this.list(holder);
    }
    return this.tree.entries.get(path) ?? this.tree.entries.get(`${path}/`);
  }

  /** The file with the worst finding, or else the first. */
  firstToRead() {
    const entries = [...this.tree.entries.values()];
    const blocking = entries.find(
      ({ findings, worst }) =>
        findings.length > 0 && rankOf(worst) > rankOf("NOTE") && worst === this.tree.root.worst,
    );
    return blocking ?? this.tree.held[0];
  }

  /** @param {URLSearchParams} query */
  async follow(query) {
    const path = query.get("path") ?? (this.view.selected ?? this.firstToRead()).path;
    const line = Number(query.get("line")) || null;
    const address = fileAddress(this.run, path, line);
    if (!currentRoute().query.has("path") && this.element.isConnected)
      history.replaceState(null, "", address);
    if (address === this.shownAddress) return;
    this.shownAddress = address;
    const entry = await this.find(path);
    if (address !== this.shownAddress) return;
    if (!entry)
      return fill(
        this.pane,
        blank("search", "This run holds no such file", h("span.mono", name(path))),
      );
    this.view.select(entry);
    const onArchive = async (/** @type {boolean} */ isDocument) => {
      entry.isArchive = true;
      if (!isDocument) await this.view.open(entry);
      this.view.draw();
    };
    fill(this.pane, previewPane(this.run, entry, { line, mayRead: this.mayRead, onArchive }));
    if (this.pane.getBoundingClientRect().top < 0) this.pane.scrollIntoView();
  }
}

/** @param {Run} run @param {Session} session */
export function filesTab(run, session) {
  return treeOf(run).held.length > 0
    ? new FilesTab(run, session)
    : { element: h("div.card", blank("folder", "This run holds no files")) };
}
