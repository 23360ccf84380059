/*
 * The ledger: records that are appended and never rewritten.
 *
 * Work on a run adds records to a `struct run` in memory, and then ledger_save appends what is new
 * in one transaction. Anything that depends on the run's state does so inside ledger_begin and
 * ledger_end, where no other process can change that state.
 */
#pragma once

#include "store/records/run.h"
#include "store/store.h"

/* Waits for other writers. Every ledger_begin that succeeds needs a ledger_end. */
bool ledger_begin(struct store *store, struct error *err);
/* Commits durably if `ok`, and otherwise rolls back and leaves `err` alone. */
bool ledger_end(struct store *store, bool ok, struct error *err);

/* Appends the records of `run` that the ledger does not have yet. Needs a transaction. */
bool ledger_save(struct store *store, const struct run *run, struct error *err);
/* Takes in the states and outcomes that other processes have added since `run` was loaded or saved.
 */
bool ledger_refresh_history(struct store *store, struct pool *pool, struct run *run,
                            struct error *err);

/* `name` is an attempt's id, a run's id, a unique prefix of one, or "last". */
bool ledger_load(struct store *store, struct pool *pool, const char *name, struct run *out,
                 struct error *err);
/* The same, and its bytes cannot expire from now on (see store_hold). Not in a transaction. */
bool ledger_hold(struct store *store, struct pool *pool, const char *name, struct run *out,
                 struct error *err);
/* Fails with ERROR_USAGE if the attempt has been retried. Lists and recall know only the newest. */
bool ledger_check_newest(struct store *store, const struct run *run, struct error *err);
/* The attempt that was last released to that folder, or NULL. */
bool ledger_last_release(struct store *store, struct pool *pool, const char *destination,
                         const char **out, struct error *err);
/* The ids of the attempts with records after `*position`, which it advances. Start from 0. */
bool ledger_changes(struct store *store, struct pool *pool, int64_t *position, struct texts *out,
                    struct error *err);

struct run_filter {
    const char *state;
    const char *digest; /* of an artifact, in any attempt */
    const char *policy; /* its name */
    struct pairs labels;
    const char *created_after; /* as time_format writes it */
    const char *created_before;
    bool was_released; /* and not withdrawn since */
    const char *idempotency_key;
    const char *before; /* a run's id: the `next` of the previous page */
    int64_t limit;
};

struct run_summary {
    const char *run_id;
    const char *attempt_id;
    const char *state;
    const char *reason;
    const char *policy;
    const char *actor;
    const char *created_at;
    struct pairs labels;
};

struct run_page {
    LIST_OF(struct run_summary);
    const char *next; /* NULL on the last page */
};

extern const struct codec run_summary_codec;

/* Newest first. */
bool ledger_list(struct store *store, struct pool *pool, const struct run_filter *filter,
                 struct run_page *out, struct error *err);
