// The third tab: what differs from the release before this run, and what matters most of that.
/** @import {IconName} from "./icons.js" */
/** @import {Change, Diff, Highlight, Run, Session} from "./types.js" */
import { getDiff, hasStatus } from "./api.js";
import { fill, h, name } from "./dom.js";
import { count, digits, sentence, size } from "./format.js";
import { icon } from "./icons.js";
import { patchView } from "./patch.js";
import { address, fileAddress, go, runAddress } from "./router.js";
import { isMoving, isReviewer, isWaitingToRun } from "./runs.js";
import { awaited, blank, disclosure, folded, notice } from "./widgets.js";

const MOST_OPEN = 20;
const FEWEST_INDEXED = 3;
const MOST_BYTES = 8 * 1024 * 1024;

/** @type {Record<string, [heading: string, picture: IconName]>} */
const KINDS = {
  finding: ["New findings", "flag"],
  install_script: ["Install scripts", "terminal"],
  executable: ["New executables", "shield"],
  dependency: ["Dependencies", "archive"],
  not_compared: ["Not compared", "question"],
};

/** The tree of files drops each "./". @param {Run} run @param {string} path @param {number} [line] */
const linkTo = (run, path, line) => fileAddress(run, path.replace(/!\/(\.\/)+/g, "!/"), line);

/** A layer is named by its digest, of which the start is enough. @param {string} path */
const stepsOf = (path) =>
  path
    .replace(/([0-9a-f]{12})[0-9a-f]{52}/g, "$1…")
    .split(/!\/(?:\.\/)?/)
    .map(name);

/** The archives around a file recede. @param {string} path */
function place(path) {
  const steps = stepsOf(path);
  const around = steps.slice(0, -1).map((step) => [step, " › "]);
  return h("span.mono", { title: path }, h("span.muted", around), h("strong", steps.at(-1)));
}

/** @param {Change} change */
function recordChanges({ aspects, before, after }) {
  if (!before || !after) return after?.target ? [`It leads to ${after.target}.`] : [];
  return [
    before.kind !== after.kind && `It was a ${before.kind}, and is a ${after.kind}.`,
    before.executable !== after.executable &&
      (after.executable ? "It has become executable." : "It is no longer executable."),
    aspects.includes("target") && `It led to ${before.target}, and leads to ${after.target}.`,
  ].filter((text) => text !== false);
}

/** @param {Run} run @param {Change} change */
function changeBody(run, change) {
  const { path, after, patch, notes } = change;
  const remarks = [...recordChanges(change), ...notes.map((note) => `${sentence(note)}.`)];
  return [
    patch && patchView(patch),
    h(
      "footer",
      remarks.map((text) => [name(text), " "]),
      after?.kind === "file" && h("a", { href: linkTo(run, path) }, "Read the file"),
    ),
  ];
}

/** @param {Change} change */
function extent({ before, after, lines_added, lines_removed }) {
  if (lines_added + lines_removed > 0)
    return [
      lines_added > 0 && h("span.tally.pass", `+${digits(lines_added)}`),
      lines_removed > 0 && h("span.tally.fail", `−${digits(lines_removed)}`),
    ];
  const sizes = [before, after].flatMap((side) => (side?.kind === "file" ? size(side.size) : []));
  return [...new Set(sizes)].join(" → ");
}

/** @param {Change} change @param {string} aspect */
function aspectChip({ before }, aspect) {
  if (aspect === "content") return null;
  if (aspect === "name") return h("span.muted.was", "was ", stepsOf(before?.path ?? "").at(-1));
  return h("span.chip", aspect === "unknown" ? "not compared" : aspect);
}

/** @param {Change} change */
function changeTitle(change) {
  const chips = change.aspects.map((aspect) => aspectChip(change, aspect));
  return [h("span.what", place(change.path), chips), h("span.muted.end.extent", extent(change))];
}

/** @param {Run} run @param {Change} change @param {boolean} isOpen */
function changeDisclosure(run, change, isOpen) {
  const details = disclosure(changeTitle(change), () => changeBody(run, change), isOpen);
  details.querySelector("summary")?.setAttribute("data-row", "");
  return details;
}

/**
 * One file's highlights, under its name, which opens its lines.
 * @param {Run} run
 * @param {Highlight[]} highlights
 * @param {Change} [change]
 */
function highlightedFile(run, highlights, change) {
  /** @param {Highlight} highlight */
  const row = ({ path, text, line }) =>
    h(
      "li",
      name(text),
      path && line && [" ", h("a", { href: linkTo(run, path, line) }, `line ${line}`)],
    );
  const { path } = highlights[0];
  return h(
    "li.change",
    change
      ? changeDisclosure(run, change, false)
      : h("p", path ? h("a", { href: linkTo(run, path) }, place(path)) : "The whole run"),
    folded(h("ul.reasons"), highlights, row, 6),
  );
}

/** @param {Run} run @param {Highlight[]} highlights @param {Change[]} changes */
function highlightCards(run, highlights, changes) {
  const changeAt = new Map(changes.map((change) => [change.path, change]));
  return [...Map.groupBy(highlights, ({ kind }) => kind)].map(([kind, ofKind]) => {
    const [heading, picture] = KINDS[kind];
    const files = [...Map.groupBy(ofKind, ({ path }) => path ?? "")];
    return h(
      "section.card.highlights",
      h("header", icon(picture), h("h2", heading), h("span.count", digits(ofKind.length))),
      folded(h("ul"), files, ([path, here]) => highlightedFile(run, here, changeAt.get(path)), 5),
    );
  });
}

/** An archive that says no more than its members do. @param {Change} change */
const isOnlyWrapping = ({ archive, aspects, notes, patch }) =>
  archive && !patch && notes.length === 0 && aspects.join() === "content";

/**
 * Every name on one screen, or the lines of a changelog would push the code out of sight.
 * @param {Change[]} changes
 * @param {HTMLElement} list which has a card for each
 */
function changeIndex(changes, list) {
  /** @param {number} at */
  function reveal(at) {
    const summary = list.children[at].querySelector("summary");
    summary?.scrollIntoView();
    summary?.focus();
  }
  const rows = changes.map((change, at) =>
    h("li", h("button", { type: "button", onclick: () => reveal(at) }, changeTitle(change))),
  );
  return h("ul.card.change-index", { "aria-label": "Changed files" }, rows);
}

/** What is gone comes last, since it is not released. @param {Run} run @param {Change[]} changes */
function changeCards(run, changes) {
  const shown = changes
    .filter((change) => !isOnlyWrapping(change))
    .sort((left, right) => Number(!left.after) - Number(!right.after));
  // Among many, the list of names tells more than the lines of the first few.
  /** @param {Change} change */
  const isOpen = ({ after, patch, notes }) =>
    shown.length <= MOST_OPEN && !!after && (!!patch || notes.length > 0);
  /** @param {Change} change */
  const card = (change) => h("li.card.change", changeDisclosure(run, change, isOpen(change)));
  const list = h("ul.changes");
  return [
    shown.filter(isOpen).length >= FEWEST_INDEXED && changeIndex(shown, list),
    folded(list, shown, card, 100),
  ];
}

/** @param {Run} run @param {URLSearchParams} query */
function cutNotice(run, query) {
  const href = address(["runs", run.run_id, "changes"], { against: query.get("against"), all: 1 });
  return notice(
    "The differences are too long to show in full, so the longest are cut. ",
    query.has("all") ? "Read those files under Files." : h("a", { href }, "Show more lines"),
  );
}

/** An archive's patch only lists the members that follow it. @param {Change} change */
function withMembers({ members = [], ...change }) {
  const hasLines = change.lines_added + change.lines_removed > 0;
  return [{ ...change, patch: hasLines ? change.patch : null }, ...members];
}

/** @param {Run} run @param {Diff} diff @param {URLSearchParams} query */
function comparison(run, diff, query) {
  const other = { run_id: diff.before.split(".")[0] };
  const changes = diff.changes.flatMap(withMembers);
  const files = changes.filter(({ archive, after }) => !archive && after?.kind !== "folder");
  const same = diff.changes.reduce((sum, change) => sum + change.members_unchanged, diff.unchanged);
  return [
    h(
      "p.comparison",
      h("strong", `${count(files.length || diff.changes.length, "file")} changed`),
      `, ${digits(same)} the same, against `,
      query.has("against") ? "run " : "the release before it, ",
      h("a.mono", { href: runAddress(other) }, other.run_id),
    ),
    highlightCards(run, diff.highlights, changes),
    diff.highlights.length > 0 && changes.length > 0 && h("h2.all-changes", "All changes"),
    diff.cut && cutNotice(run, query),
    changes.length > 0
      ? changeCards(run, changes)
      : h(
          "div.card",
          blank("copy", "The files are the same", "Every name, digest and mode matches."),
        ),
  ];
}

/** @param {Run} run @param {URLSearchParams} query */
async function compare(run, query) {
  const against = query.get("against");
  try {
    const limit = query.has("all") && { limit: String(MOST_BYTES) };
    return comparison(run, await getDiff(run, { ...(against && { against }), ...limit }), query);
  } catch (error) {
    if (against || !hasStatus(error, 404)) throw error;
    return h(
      "div.card",
      blank(
        "copy",
        "There is nothing to compare with",
        "This policy has no earlier release, or its last one has been rejected.",
      ),
    );
  }
}

/** @param {Run} run @param {Session} session */
export function changesTab(run, session) {
  if (!isReviewer(session))
    return {
      element: h("div.card", blank("shield", "Only a reviewer or an admin can read held files")),
    };
  if (isWaitingToRun(run) || isMoving(run))
    return { element: h("div.card", blank("clock", "There is no output to compare yet")) };
  const field = h("input", {
    "aria-label": "Compare with another run",
    placeholder: "Another run's id",
    spellcheck: "false",
  });
  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    go(address(["runs", run.run_id, "changes"], { against: field.value.trim() }));
  }
  const result = h("div");
  /** @type {string | undefined} */
  let shown;
  /** @param {URLSearchParams} query */
  function follow(query) {
    if (String(query) !== shown)
      fill(
        result,
        awaited(() => compare(run, query)),
      );
    shown = String(query);
    field.value = query.get("against") ?? "";
  }
  return {
    element: h(
      "div.changes-tab",
      h("form.against", { onsubmit }, field, h("button.button", "Compare")),
      result,
    ),
    follow,
  };
}
