// Exactly what one decision on many runs would cover.
/** @import {Child} from "./dom.js" */
/** @import {Summary} from "./types.js" */
import { rulesOf, titleOfRule } from "./causes.js";
import { h, name } from "./dom.js";
import { count } from "./format.js";
import { quoted } from "./journal.js";
import { HELD, groupBy, lookOf } from "./runs.js";
import { facts, folded, warningText } from "./widgets.js";

/**
 * Each distinct value, with how many runs have it, the commonest first.
 * @template T
 * @param {T[]} values
 * @param {(value: T) => Child} draw
 */
function tally(values, draw) {
  const groups = groupBy(values, JSON.stringify).sort((a, b) => b.length - a.length);
  const line = (/** @type {T[]} */ alike) =>
    h("li", h("span", draw(alike[0])), h("span.muted.end", count(alike.length, "run")));
  return groups.length > 0 && folded(h("ul.tally"), groups, line, 6);
}

/** @param {string | null} rule @param {boolean} isHeld */
function ruleLine(rule, isHeld) {
  return [(isHeld || !rule) && `${titleOfRule(rule)} `, rule && h("code", rule)];
}

/** @param {Summary[]} runs */
export function batchSummary(runs) {
  const areHeld = runs.every(({ state }) => state === HELD);
  const states = areHeld ? [] : runs.map(({ state }) => lookOf(state)[0]);
  const policies = runs.map(({ policy }) => policy ?? "default policy");
  const actors = runs.map(({ actor }) => actor);
  const destinations = runs.flatMap(({ released }) => released);
  return facts([
    ["State", tally(states, name)],
    [
      areHeld ? "Held for" : "Causes",
      tally(runs.flatMap(rulesOf), (rule) => ruleLine(rule, areHeld)),
    ],
    ["Policy", tally(policies, name)],
    ["From", tally(actors, name)],
    ["Released to", tally(destinations, name)],
  ]);
}

/** What should give pause. @param {Summary[]} runs @param {string[]} bars why others are left out */
export function batchCautions(runs, bars) {
  const warnings = runs.flatMap((run) => run.warnings);
  const deferrals = runs.flatMap(({ deferral }) =>
    deferral ? [[deferral.actor, deferral.reason ?? ""]] : [],
  );
  return facts([
    ["Warnings", tally(warnings, warningText)],
    [
      "Deferred",
      tally(deferrals, ([actor, reason]) => h("span", "By ", name(actor), ":", quoted(reason))),
    ],
    ["Left out", tally(bars, (why) => why)],
  ]);
}
