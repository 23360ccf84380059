// Why runs are held, in a few words.
/** @import {Cause, Run, Summary} from "./types.js" */
import { AWAITING, HELD, blocks, withoutOracle } from "./runs.js";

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

/** @param {Cause["rule"]} rule */
export function titleOfRule(rule) {
  if (rule === null) return "No oracle checks the output";
  return RULE_TITLES[rule] ?? RULE_TITLES[rule.split(".")[0]] ?? "A check could not tell";
}

/** Each rule once, in an order that runs with the same causes share. @param {Cause["rule"][]} rules */
function distinct(rules) {
  return [...new Set(rules)].sort(
    (a, b) => Number(!a) - Number(!b) || `${a}`.localeCompare(`${b}`),
  );
}

/**
 * A run that an older version judged has no `causes`, and its `reason` names only the first.
 * @param {Summary} run
 * @returns {Cause[]}
 */
export function causesOf({ state, causes, reason }) {
  const pattern = /^(?:no oracle checks|([a-z]+\.\S+)(?: in|$)) ?(.*)$/s;
  const [isKnown, rule = null, place] = pattern.exec(reason ?? "") ?? [];
  return causes.length === 0 && state === HELD && isKnown ? [{ rule, place, count: 1 }] : causes;
}

/** @param {Summary} run */
export function rulesOf(run) {
  return distinct(causesOf(run).map(({ rule }) => rule));
}

/** @param {Run} run a held one */
export function rulesOfReport(run) {
  const lacksOracle = run.not_covered.some(withoutOracle);
  const rules = run.findings.filter(blocks).map(({ rule }) => rule);
  return distinct(lacksOracle ? [...rules, null] : rules);
}

/** @param {Cause["rule"][]} rules */
export function titleOfRules(rules) {
  return [...new Set(rules.map(titleOfRule))].join(" + ");
}

/** What a run shares with the others of its group in the queue. @param {Summary} run */
export function titleOfGroup(run) {
  if (run.state === AWAITING) return "Waiting for approval to run";
  return titleOfRules(rulesOf(run)) || (run.reason ?? "Held");
}

/** @param {Summary} run */
export function keyOfGroup(run) {
  return `${titleOfGroup(run)} ${rulesOf(run)}`;
}
