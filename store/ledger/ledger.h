/*
 * The ledger: records that are appended and never rewritten.
 *
 * Work on a run adds records to a `struct run` in memory, and then ledger_append adds what is new
 * in one transaction. Anything that depends on the run's state does so inside ledger_begin and
 * ledger_end, where no other process can change that state.
 */
#pragma once

#include "store/records/run.h"

struct ledger;
struct lease;

/* Waits for other writers. Every ledger_begin that succeeds needs a ledger_end. */
bool ledger_begin(struct ledger *ledger, struct error *err);
/* Commits durably if `ok`, and otherwise rolls back and leaves `err` alone. */
bool ledger_end(struct ledger *ledger, bool ok, struct error *err);

/*
 * Appends the records that `run` has gained since `run->stored`, and advances that. It needs a
 * transaction. ERROR_CONFLICT if the ledger has gained any meanwhile, if a new state may not follow
 * the last, or if `lease` has been taken over. A short step that reads the run within the same
 * transaction, such as a review, needs no lease.
 */
bool ledger_append(struct ledger *ledger, const struct lease *lease, struct run *run,
                   struct error *err);
/* Takes in the states and outcomes that others have added since `run` was loaded or saved. */
bool ledger_refresh_history(struct ledger *ledger, struct pool *pool, struct run *run,
                            struct error *err);

/*
 * The attempt that `name` means: an attempt's id, a run's id, a unique prefix of one, or "last".
 * With a `project`, no other project's runs are seen.
 */
bool ledger_find(struct ledger *ledger, struct pool *pool, const char *project, const char *name,
                 const char **out, struct error *err);
bool ledger_load(struct ledger *ledger, struct pool *pool, const char *attempt_id, struct run *out,
                 struct error *err);

/* How far an attempt has got. This costs the same however many records it has. */
struct run_status {
    const char *attempt_id;
    enum state state;
    bool is_under_way; /* active, or in the service's queue */
};

bool ledger_status(struct ledger *ledger, const char *attempt_id, struct run_status *out,
                   struct error *err);

/* ERROR_CONFLICT if the attempt has been retried. Lists and recall know only the newest. */
bool ledger_check_newest(struct ledger *ledger, const struct run *run, struct error *err);
/* The attempt that was last released to that folder, or NULL. */
bool ledger_last_release(struct ledger *ledger, struct pool *pool, const char *destination,
                         const char **out, struct error *err);
/* The ids of the attempts with records after `*position`, which it advances. Start from 0. */
bool ledger_changes(struct ledger *ledger, struct pool *pool, int64_t *position, struct texts *out,
                    struct error *err);

enum {
    USUAL_PAGE = 50,
    LARGEST_PAGE = 1000 /* that the service gives */
};

struct run_filter {
    const char *project;
    const char *run_id;
    const char *search; /* the start of its id or of a digest; a part of a name, policy or label */
    const char *contains;    /* the digest or the name of a file at any depth */
    const char *built_on;    /* the id of a run that it took as an input, at any remove */
    const char *ancestor_of; /* the other way round */
    const char *state;
    const char *digest; /* of an artifact, in any attempt */
    const char *policy; /* its name */
    struct pairs labels;
    int64_t newer_than_ms; /* 0: any age */
    int64_t older_than_ms;
    bool was_released; /* and not withdrawn since */
    bool is_deferred;  /* it waits for a person, and the last one deferred it */
    bool leaves_out_queued;
    const char *idempotency_key;
    const char *before; /* a run's id: the `next` of the previous page */
    bool starts_at_oldest;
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
    int64_t version;
    struct causes causes;
    struct outcome deferral; /* its actor is NULL unless the run is deferred */
    const char *accepted_by;
    struct texts released; /* where to */
    struct texts matched;  /* a few of the things in it that the search found */
    struct texts warnings; /* filled in above the store, from these: */
    int64_t checked_at;
    int64_t release_within_ms;
    bool has_expired;
};

struct run_page {
    LIST_OF(struct run_summary);
    const char *next;  /* NULL on the last page */
    int64_t unindexed; /* of a search: the runs whose members it could not see */
};

extern const struct codec run_summary_codec;

/* Newest first, unless the filter says otherwise. */
bool ledger_list(struct ledger *ledger, struct pool *pool, const struct run_filter *filter,
                 struct run_page *out, struct error *err);

struct run_counts {
    int64_t in_state[STATE_COUNT];
};

/* Of every project. */
bool ledger_count(struct ledger *ledger, struct run_counts *out, struct error *err);
