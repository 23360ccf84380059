// Addresses. They live after the #, so that the server has one page to serve.
/** @import {Route} from "./types.js" */

/** @returns {Route} */
export function currentRoute() {
  const [path, ...query] = location.hash.slice(1).split("?");
  return { parts: path.split("/").filter(Boolean), query: new URLSearchParams(query.join("?")) };
}

/**
 * @param {string[]} parts
 * @param {Record<string, string | number | null | undefined>} [query] empty values are left out
 */
export function address(parts, query = {}) {
  const given = Object.entries(query).flatMap(([key, value]) => (value ? [[key, `${value}`]] : []));
  const search = new URLSearchParams(given).toString().replaceAll("%2F", "/");
  return `#/${parts.filter(Boolean).join("/")}${search && `?${search}`}`;
}

export const QUEUE = address([]);

/** @param {{run_id: string}} run @param {string} [tab] */
export function runAddress(run, tab = "") {
  return address(["runs", run.run_id, tab]);
}

/** @param {{run_id: string}} run @param {string} path @param {number | null} [line] */
export function fileAddress(run, path, line) {
  return address(["runs", run.run_id, "files"], { path, line });
}

/** @param {string} hash */
export function go(hash) {
  location.hash = hash;
}
