/*
 * Reusing what a worker said of a file in an earlier run. Only that is kept, and before the policy
 * has adjusted it; all else that a verification rests on is worked out every time.
 */
#pragma once

#include "store/ledger/cache.h"
#include "verifiers/protocol.h"

/* Whose results may be shared. With no store, nothing is reused or kept. */
struct reuse_scope {
    const struct ledger *ledger;
    const char *project;
    const char *attempt_id;
    struct digest policy_text;
    struct digest policy; /* with its files and plugins, once they are known */
};

/* What the signatures with this fingerprint proved to be, when this scope last loaded them. */
bool reuse_recall_signatures(const struct reuse_scope *scope, struct pool *pool,
                             const struct digest *fingerprint, struct signature_info *out);
void reuse_note_signatures(const struct reuse_scope *scope, struct pool *pool,
                           const struct digest *fingerprint,
                           const struct signature_info *signatures, struct cache_entries *out);

/* A key for each of the plan's artifacts. It covers all that the worker's result depends on. */
struct cache_entries reuse_keys(const struct reuse_scope *scope, struct pool *pool,
                                const struct greeting *worker, const struct inspection_plan *plan,
                                const struct survey *survey);
/* Adds the result to `out`, unless another try might end otherwise. */
void reuse_note_result(const struct reuse_scope *scope, struct pool *pool, const struct digest *key,
                       struct file_result result, struct cache_entries *out);

/* The members that the engine has found clean, by the keys that a worker gives them. */
struct scan_memory {
    const struct ledger *ledger;
    struct digest setting;
    struct cache_entries *to_keep;
};

struct scan_memory reuse_scan_memory(const struct reuse_scope *scope, const struct greeting *worker,
                                     struct cache_entries *to_keep);
/* A '1' for each key that is known, and a '0' for each other. */
const char *reuse_recall_scans(const struct scan_memory *memory, struct pool *pool,
                               const struct texts *keys);
void reuse_note_scans(const struct scan_memory *memory, struct pool *pool,
                      const struct texts *keys);
