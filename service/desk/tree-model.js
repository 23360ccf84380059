// A run's artifacts, inputs and attachments as a tree that goes into archives. A member is in it
// once a finding names it, or its archive has been listed.
/** @import {IconName} from "./icons.js" */
/** @import {Artifact, Finding, Preview, Run, Verdict, Verification} from "./types.js" */
import { unspell } from "./text.js";

const INTO = "!/";
const INPUTS = "/in/";
const EVIDENCE = "/evidence/";
const ARCHIVE_NAME =
  /\.(zip|jar|war|whl|egg|apk|nupkg|conda|crate|gem|deb|rpm|7z|cpio|iso|tgz|tar(\.\w+)?)$/i;

/**
 * @typedef {object} Entry
 * @property {string} name
 * @property {string} path as `holdgate cat` takes it. A folder's ends in a slash
 * @property {string} kind "file", "folder", "link", or another word of an archive's list
 * @property {Entry | null} parent
 * @property {Entry[]} children
 * @property {Finding[]} findings
 * @property {Verdict | null} worst of the findings here and beneath
 * @property {boolean} isArchive
 * @property {boolean} [isListed]
 * @property {boolean} [isListCut]
 * @property {number} [size]
 * @property {number} copies how many files are known to have a path that is spelled like this
 * @property {Artifact} [artifact] or input, or attachment
 */

/** @param {Verdict | null} verdict */
export function rankOf(verdict) {
  return Math.max(0, ["PASS", "NOTE", "UNKNOWN", "FAIL"].indexOf(verdict ?? "PASS"));
}

/** @param {Entry} entry @returns {IconName} */
export function iconOf({ kind, isArchive }) {
  if (kind === "folder") return "folder";
  if (kind.endsWith("link")) return "link";
  return isArchive ? "archive" : "file";
}

/** @param {string} name */
const withoutDots = (name) => name.replace(/^(\.\/)+(?=.)/s, "");

/** @param {string[]} steps a finding's path */
export function pathOf(steps) {
  return steps.map(withoutDots).join(INTO);
}

/** No artifact's path starts with a slash, so an input goes by its path in the sandbox. @param {{path: string}} input */
export function inputPath(input) {
  return INPUTS + input.path;
}

/** @param {Verification} check @param {Artifact} attachment */
export function attachmentPath(check, attachment) {
  return `${EVIDENCE}${check.id}/${attachment.path}`;
}

/** Those that the command names come first, so that folding never hides its script. @param {Run} run */
export function inputsOf({ job }) {
  const command = job.command?.join(" ") ?? "";
  const isNamed = (/** @type {Artifact} */ input) => Number(command.includes(inputPath(input)));
  return job.inputs.toSorted((a, b) => isNamed(b) - isNamed(a));
}

/** What it is, if it is not of the artifacts. @param {Entry} entry */
export function asideOf({ path }) {
  if (path.startsWith(INPUTS)) return "An input, which is neither checked nor released";
  return path.startsWith(EVIDENCE) ? "Attached by an oracle, as its evidence" : null;
}

/** Reads an archive's list: a kind, a size and a name to a line. @param {Preview} list */
export function membersOf({ text }) {
  // What follows the last line end is nothing, or a line that was cut.
  return text
    .split("\n")
    .slice(0, -1)
    .flatMap((line) => {
      const [, kind, size, rest] = /^(\S+) +(-?\d+) {2}(.*)$/s.exec(line) ?? [];
      if (!kind) return [];
      const [name, ...target] = kind.endsWith("link") ? rest.split(" -> ") : [rest];
      return [{ kind, size: Number(size), name: unspell(name), target: target.join(" -> ") }];
    });
}

export class Tree {
  /** @type {Map<string, Entry>} */
  entries = new Map();

  /** @param {Run} run */
  constructor(run) {
    this.root = this.#entry(null, "", "", "folder");
    this.artifacts = run.artifacts.map((artifact) => this.#hold(this.root, artifact));
    for (const finding of run.findings) this.#pin(finding);
    const aside = (/** @type {string} */ path) =>
      this.#entry(this.root, path.slice(0, -1), path, "folder");
    const inputs = inputsOf(run).map((input) => this.#hold(aside(INPUTS), input));
    const attachments = run.verifications.flatMap(({ id, attachments }) =>
      attachments.map((file) => this.#hold(this.place(aside(EVIDENCE), `${id}`, "folder"), file)),
    );
    this.held = [...this.artifacts, ...inputs, ...attachments];
  }

  /** @param {Entry} folder @param {Artifact} artifact */
  #hold(folder, artifact) {
    const entry = this.place(folder, artifact.path, artifact.kind);
    return Object.assign(entry, { artifact, size: artifact.size, copies: entry.copies + 1 });
  }

  /** @param {Entry | null} parent @param {string} name @param {string} path @param {string} kind */
  #entry(parent, name, path, kind) {
    // An artifact may be called "a.zip!/b", and must not be taken for a member of a.zip.
    const known = this.entries.get(path);
    if (known?.parent === parent) return known;
    const twin = known && parent?.children.find((child) => child.path === path);
    if (twin) return twin;
    const isArchive = kind === "file" && ARCHIVE_NAME.test(name);
    /** @type {Entry} */
    const entry = {
      name,
      path,
      kind,
      parent,
      children: [],
      findings: [],
      worst: null,
      isArchive,
      copies: 0,
    };
    if (known) known.copies++;
    else this.entries.set(path, entry);
    parent?.children.push(entry);
    return entry;
  }

  /**
   * Finds or adds `name` in an archive or a folder. A name that climbs or is absolute is not
   * split into folders, so that it is seen for what it is.
   * @param {Entry} holder @param {string} name @param {string} kind
   */
  place(holder, name, kind) {
    const isFolder = kind === "folder" || name.endsWith("/");
    const whole = withoutDots(name).replace(/(?<=.)\/$/s, "");
    const split = whole.split("/");
    const steps = split.some((step) => ["", ".", ".."].includes(step)) ? [whole] : split;
    let path = holder.kind === "folder" ? holder.path : holder.path + INTO;
    return steps.reduce((parent, step, index) => {
      const stepKind = isFolder || index < steps.length - 1 ? "folder" : kind;
      path += stepKind === "folder" ? `${step}/` : step;
      return this.#entry(parent, step, path, stepKind);
    }, holder);
  }

  /** @param {Finding} finding */
  #pin(finding) {
    const [first, ...members] = finding.path;
    let entry = first ? (this.entries.get(first) ?? this.entries.get(`${first}/`)) : undefined;
    if (!entry) return;
    for (const member of members) {
      entry.isArchive = true;
      entry = this.place(entry, member, "file");
    }
    entry.findings.push(finding);
    for (const each of lineageOf(entry)) {
      if (rankOf(finding.verdict) > rankOf(each.worst)) each.worst = finding.verdict;
    }
  }

  /** @param {Entry} archive @param {Preview} list */
  takeList(archive, list) {
    if (archive.isListed) return;
    archive.isListed = true;
    archive.isListCut = list.cut && list.kind === "archive";
    archive.isArchive = list.kind === "archive" || archive.children.length > 0;
    for (const { kind, name, size } of list.kind === "archive" ? membersOf(list) : []) {
      if (name === "./" || name === ".") continue;
      const entry = this.place(archive, name, kind);
      if (entry.kind === "folder") continue;
      Object.assign(entry, { kind, size, copies: entry.copies + 1 });
    }
  }

  /** The archives with members that are not in the tree. */
  unlisted() {
    return [...this.entries.values()].filter(
      (entry) => entry.isArchive && (!entry.isListed || entry.isListCut),
    );
  }

  /** The innermost known file that `path` lies in. @param {string} path */
  holderOf(path) {
    for (let end = path.lastIndexOf(INTO); end > 0; end = path.lastIndexOf(INTO, end - 1)) {
      const holder = this.entries.get(path.slice(0, end));
      if (holder) return holder;
    }
    return null;
  }
}

/**
 * An entry and all that hold it.
 * @param {Entry} entry
 * @returns {Entry[]}
 */
export function lineageOf(entry) {
  const lineage = [entry];
  for (let above = entry.parent; above; above = above.parent) lineage.push(above);
  return lineage;
}

/** @type {WeakMap<Run, Tree>} */
const trees = new WeakMap();

/** @param {Run} run */
export function treeOf(run) {
  const tree = trees.get(run) ?? new Tree(run);
  trees.set(run, tree);
  return tree;
}
