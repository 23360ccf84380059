// The calls that the desk makes.
/** @import {Boundary, Diff, Logs, Preview, Run, RunList, Session, Summary} from "./types.js" */
import { spell } from "./text.js";

export class ApiError extends Error {
  /**
   * @param {number} status 0 when nothing answered
   * @param {string} message
   * @param {string | null} [remedy]
   */
  constructor(status, message, remedy) {
    super(message);
    this.status = status;
    this.remedy = remedy;
  }
}

/** @param {unknown} error @param {...number} statuses */
export function hasStatus(error, ...statuses) {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** Says "answered", "unreachable", "signed-out" or "conflict" after each call. */
export const connection = new EventTarget();

/** @param {string} method @param {string} path @param {object} [body] */
export async function call(method, path, body) {
  const headers = { Prefer: "return=minimal", ...(body && { "Content-Type": "application/json" }) };
  const options = { method, headers, body: JSON.stringify(body) };
  const response = await fetch(`/v1/${path}`, { ...options, cache: "no-store" }).catch(() => null);
  connection.dispatchEvent(new Event(response ? "answered" : "unreachable"));
  if (!response) {
    throw new ApiError(0, "The server does not answer", "Check that `holdgate serve` is running.");
  }
  const reply = await response.json().catch(() => null);
  if (response.ok && (reply ? !reply.error : method === "DELETE")) return reply;
  if (response.status === 401 && path !== "session") {
    connection.dispatchEvent(new Event("signed-out"));
  }
  if (response.status === 409) connection.dispatchEvent(new Event("conflict"));
  const message =
    reply?.error?.message ?? `Holdgate's answer did not arrive (HTTP ${response.status})`;
  throw new ApiError(response.status, message, reply?.error?.remedy);
}

/** @param {string} id */
const runPath = (id) => `runs/${encodeURIComponent(id)}`;

/** @type {() => Promise<Session>} */
export const getSession = () => call("GET", "session");

/** @type {(token: string) => Promise<Session>} */
export const signIn = (token) => call("POST", "session", { token });

/** @type {() => Promise<unknown>} */
export const signOut = () => call("DELETE", "session");

/** @type {(filter: Record<string, string>) => Promise<RunList>} */
export const listRuns = (filter) => call("GET", `runs?${new URLSearchParams(filter)}`);

/** @type {(runId: string) => Promise<Summary | undefined>} */
export const getRow = async (runId) => (await listRuns({ run_id: runId })).runs[0];

/** @type {(id: string) => Promise<Run>} */
export const getRun = (id) => call("GET", runPath(id));

/** @type {(run: Run, offsets?: Record<string, string>) => Promise<{logs: Logs}>} */
export const getLogs = (run, offsets) =>
  call("GET", `${runPath(run.attempt_id)}/logs?${new URLSearchParams(offsets)}`);

/** @type {(run: Run) => Promise<Boundary>} */
export const getBoundary = (run) => call("GET", `${runPath(run.attempt_id)}/boundary`);

/** @type {(run: Run, query: Record<string, string>) => Promise<Diff>} */
export const getDiff = (run, query) =>
  call("GET", `${runPath(run.attempt_id)}/diff?${new URLSearchParams(query)}`.replace(/\?$/, ""));

/** @type {(run: {attempt_id: string}, action: string, body: object) => Promise<Run>} */
export const act = (run, action, body) =>
  call("POST", `${runPath(run.attempt_id)}/${action}`, body);

/**
 * A \xe9 in a name is a byte that is not UTF-8, or those four characters, as in `bin\x86`.
 * Reports do not say which, so each reading is tried.
 * @param {string} path
 */
function readingsOf(path) {
  const literal = encodeURIComponent(path);
  const asBytes = literal.replace(/%5Cx([89a-f][0-9a-f])/g, "%$1");
  return [...new Set([literal, asBytes, encodeURIComponent(spell(path))])];
}

/**
 * @param {Run} run
 * @param {string} path
 * @param {Record<string, string>} [options]
 * @returns {Promise<Preview>}
 */
export async function getPreview(run, path, options = {}) {
  let firstError;
  for (const reading of readingsOf(path)) {
    try {
      const query = [`path=${reading}`, new URLSearchParams(options).toString()].filter(Boolean);
      return await call("GET", `${runPath(run.attempt_id)}/preview?${query.join("&")}`);
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
      firstError ??= error;
    }
  }
  throw firstError;
}
