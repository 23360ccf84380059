// The tabs of a run. Each keeps its place: what was opened in it, its address, and its scrolling.
/** @import {Route, Run, Session} from "./types.js" */
import { changesTab } from "./changes.js";
import { fill, h, name } from "./dom.js";
import { evidenceTab } from "./evidence.js";
import { filesTab } from "./files.js";
import { digits } from "./format.js";
import { logsTab } from "./logs.js";
import { address, runAddress } from "./router.js";
import { HELD, isMoving, newestRound } from "./runs.js";
import { treeOf } from "./tree-model.js";
import { headline } from "./why.js";

/**
 * `follow` is called once the tab is on the page, and again whenever the address changes.
 * `refresh` is called every second or two while it is there.
 * @typedef {object} Tab
 * @property {HTMLElement} element
 * @property {(query: URLSearchParams) => void} [follow]
 * @property {() => Promise<unknown>} [refresh]
 */

/** @type {{slug: string, label: string, make: (run: Run, session: Session) => Tab}[]} */
const TABS = [
  { slug: "", label: "Evidence", make: evidenceTab },
  { slug: "files", label: "Files", make: filesTab },
  { slug: "changes", label: "Changes", make: changesTab },
  { slug: "logs", label: "Logs", make: logsTab },
];

/**
 * Gives a function that scrolls everything back to where it is now.
 * @param {HTMLElement} panel
 */
function rememberScrolling(panel) {
  const places = [document.documentElement, ...panel.querySelectorAll("*")]
    .filter((element, index) => index === 0 || element.scrollTop || element.scrollLeft)
    .map((element) => ({ element, top: element.scrollTop, left: element.scrollLeft }));
  return () => places.forEach(({ element, top, left }) => element.scrollTo(left, top));
}

export class RunTabs {
  links = TABS.map((_, index) => h("a", { "data-key": index + 1 }));
  /** Keeps the cause in view on the other tabs. */
  reminder = h("span.reminder.wide-only");
  nav = h("nav.tabs", { "aria-label": "Run" }, this.links, this.reminder);
  panel = h("div.panel");
  /** @type {Map<string, Tab>} */
  made = new Map();
  /** @type {Map<string, {href: string, scrollBack?: () => void}>} */
  places = new Map();
  /** @type {string | null} */
  current = null;

  /** @param {Run} run @param {Session} session */
  constructor(run, session) {
    this.run = run;
    this.session = session;
  }

  /** A decision changes the evidence, and leaves files, changes and logs as they are. @param {Run} run */
  take(run) {
    const basis = (/** @type {Run} */ each) => `${each.attempt_id} ${newestRound(each)}`;
    if (isMoving(this.run) || basis(run) !== basis(this.run)) this.made.clear();
    else if (run !== this.run) this.made.delete("");
    this.run = run;
  }

  /** @param {Route} route */
  follow({ parts, query }) {
    const { slug, make } = TABS.find((tab) => tab.slug === (parts[2] ?? "")) ?? TABS[0];
    const tab = this.made.get(slug) ?? make(this.run, this.session);
    const href = address(parts, Object.fromEntries(query));
    if (!tab.element.parentNode) this.swapIn(slug, tab, href);
    this.made.set(slug, tab);
    this.places.set(slug, { href });
    this.drawLinks();
    tab.follow?.(query);
  }

  refresh() {
    return this.made.get(this.current ?? "")?.refresh?.();
  }

  /** @param {string} slug @param {Tab} tab @param {string} href */
  swapIn(slug, tab, href) {
    const left = this.current !== null && this.places.get(this.current);
    if (left) left.scrollBack = rememberScrolling(this.panel);
    this.current = slug;
    fill(this.panel, tab.element);
    const place = this.places.get(slug);
    if (place?.href === href) place.scrollBack?.();
    else scrollTo(0, 0);
  }

  drawLinks() {
    const { run, links } = this;
    const files = h("span.count", digits(treeOf(run).held.length));
    TABS.forEach(({ slug, label }, index) => {
      links[index].href = this.places.get(slug)?.href ?? runAddress(run, slug);
      links[index].ariaCurrent = slug === this.current ? "page" : null;
      fill(links[index], label, slug === "files" && files);
    });
    fill(this.reminder, run.state === HELD && "Held: ", name(headline(run)[1]));
  }
}
