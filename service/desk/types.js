// The API's documents, as far as the desk reads them. docs/reports.md describes the fields.

/**
 * @typedef {"PASS" | "FAIL" | "UNKNOWN" | "NOTE"} Verdict
 * @typedef {Record<string, string>} Pairs
 * @typedef {{name: string, project: string, role: string, expires_at: string | null}} Session
 * @typedef {{runs: Summary[], next: string | null, unindexed?: number}} RunList
 * @typedef {{rule: string | null, place: string | null, count: number}} Cause
 * @typedef {{actor: string, reason: string | null, time: string}} Word
 * @typedef {Pick<Summary, "state" | "reason" | "actor" | "released">} Standing
 * @typedef {{text: string | null, truncated: boolean, next?: number, problem?: string}} Log
 * @typedef {{stdout: Log, stderr: Log}} Logs
 * @typedef {{target: string, state: string, address: string | null, reason: string | null}} Publication
 * @typedef {{request_sha256: string, boundary: {topic: string, lines: string[]}[]}} Boundary
 * @typedef {{kind: string, path: string | null, text: string, line: number | null}} Highlight
 * @typedef {{before: string, highlights: Highlight[], changes: Change[], unchanged: number, cut: boolean}} Diff
 */

/**
 * @typedef {object} Summary
 * @property {string} run_id
 * @property {string} attempt_id
 * @property {number} version
 * @property {string} state
 * @property {string | null} reason
 * @property {string | null} policy
 * @property {string} actor
 * @property {string} created_at
 * @property {Pairs} labels
 * @property {Cause[]} causes
 * @property {Word | null} deferral
 * @property {string[]} released
 * @property {string | null} accepted_by
 * @property {string[]} warnings
 * @property {string[]} [matched]
 */

/**
 * @typedef {object} Finding
 * @property {string} rule
 * @property {Verdict} verdict
 * @property {string[]} path
 * @property {number | null} line
 * @property {string} message
 * @property {string | null} remedy
 * @property {string | null} waiver
 */

/**
 * @typedef {object} Artifact
 * @property {string} path
 * @property {string} kind
 * @property {string | null} sha256
 * @property {number} size
 * @property {string | null} [media_type]
 * @property {boolean} executable
 * @property {string | null} target
 * @property {boolean} purged
 */

/**
 * @typedef {object} NetworkEvent
 * @property {string} method
 * @property {string} host
 * @property {number} port
 * @property {string | null} path
 * @property {boolean} allowed
 * @property {boolean} tolerated
 * @property {string | null} reason
 * @property {string | null} credential
 */

/**
 * @typedef {object} Verification
 * @property {number} id
 * @property {number} round
 * @property {string} check
 * @property {"verifier" | "oracle"} kind
 * @property {Verdict} verdict
 * @property {Finding[]} findings
 * @property {string | null} covered
 * @property {{name: string | null, version: string | null, sha256: string | null}} checker
 * @property {Pairs} evidence
 * @property {boolean} advisory
 * @property {string} actor
 * @property {string | null} entry
 * @property {string | null} log
 * @property {Artifact[]} attachments
 * @property {NetworkEvent[]} network
 * @property {string} time
 */

/**
 * @typedef {object} Outcome
 * @property {string} action
 * @property {string} decision
 * @property {string} actor
 * @property {string | null} reason
 * @property {number} round
 * @property {string | null} destination
 * @property {string | null} target the policy's name for a destination
 * @property {string} time
 */

/**
 * @typedef {object} Receipt
 * @property {string} source
 * @property {string} end
 * @property {string | null} executor
 * @property {string | null} cause
 * @property {string | null} reported_breach
 * @property {number | null} exit_code
 * @property {string | null} started_at
 * @property {Record<"wall_ms" | "cpu_ms" | "peak_memory_bytes" | "disk_bytes", number | null>} usage
 * @property {string[]} limits_hit
 * @property {{syscall: string, count: number, forbidden: boolean}[]} denials
 * @property {Pairs} controls
 * @property {number} redactions
 * @property {NetworkEvent[]} network
 * @property {{secret: string, action: string, succeeded: boolean}[]} credentials
 * @property {string[]} cleanup_failures
 */

/**
 * @typedef {object} Job
 * @property {string | null} purpose
 * @property {string[] | null} command
 * @property {Artifact[]} inputs
 * @property {{name: string, run_id: string}[]} from
 * @property {Pairs} classifications
 * @property {string | null} stdin
 * @property {Pairs} environment
 * @property {Pairs} parameters
 * @property {Pairs} labels
 * @property {string} created_at
 * @property {string} request_sha256
 */

/**
 * @typedef {object} Authority
 * @property {string} actor
 * @property {string | null} project
 * @property {Word | null} approval
 * @property {Word | null} refusal
 * @property {boolean} sent_back
 * @property {string[]} can_stop
 * @property {string | null} request_expires_at
 */

/**
 * @typedef {object} Policy
 * @property {string | null} name
 * @property {string} sha256
 * @property {string[] | null} secrets
 * @property {{network: "none" | "read" | "write"} | null} side_effects
 */

/**
 * @typedef {object} Run
 * @property {string} run_id
 * @property {string} attempt_id
 * @property {number} version
 * @property {string[]} warnings
 * @property {Word | null} earlier_refusal
 * @property {string} state
 * @property {Record<"execution" | "policy" | "validity" | "correctness", Verdict>} verdicts
 * @property {Finding[]} findings
 * @property {Job} job
 * @property {{host: string | null, model: string | null}} environment
 * @property {Authority} authority
 * @property {Policy} policy
 * @property {Receipt} receipt
 * @property {Logs} logs
 * @property {Artifact[]} artifacts
 * @property {Record<"repository" | "commit" | "pipeline" | "verified_by", string | null>} provenance
 * @property {{state: string, until: string | null}} retention
 * @property {string[]} deleted
 * @property {number} ignored
 * @property {Verification[]} verifications
 * @property {Outcome[]} outcomes
 * @property {Publication[]} publications
 * @property {{state: string, reason: string | null, time: string}[]} history
 * @property {Record<"owner" | "evidence" | "action" | "next_command", string | null>} recovery
 * @property {string[]} not_covered
 */

/**
 * @typedef {object} Preview
 * @property {"text" | "binary" | "archive" | "link" | "picture" | "view"} kind
 * @property {string} text
 * @property {number} size
 * @property {number} shown
 * @property {number} masked
 * @property {string[]} notes
 * @property {boolean} cut
 * @property {string | null} view
 * @property {string[]} sections
 * @property {number} offset
 * @property {number} line
 * @property {number} next_section
 * @property {number} next_line
 */

/**
 * @typedef {object} ViewLine
 * @property {string} kind
 * @property {number} number
 * @property {number} depth
 * @property {string[]} cells
 * @property {string[]} styles
 * @property {string} [picture]
 */

/**
 * @typedef {object} Change
 * @property {string} path
 * @property {string[]} aspects
 * @property {Artifact | null} before
 * @property {Artifact | null} after
 * @property {string | null} patch
 * @property {string[]} notes
 * @property {number} lines_added
 * @property {number} lines_removed
 * @property {boolean} archive
 * @property {number} members_unchanged
 * @property {Change[]} [members] of an artifact
 */

/** @typedef {{parts: string[], query: URLSearchParams}} Route */

/**
 * What a page is given. `signal` is aborted when the reader leaves it.
 * @typedef {{route: Route, session: Session, signal: AbortSignal}} Visit
 */

/**
 * `follow` takes a new address without being rebuilt, and says whether it could.
 * @typedef {{title: string, element: HTMLElement, follow?: (route: Route) => boolean}} Page
 */

export {};
