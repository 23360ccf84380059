/* One attempt while this process works on it. Private to quarantine/. */
#pragma once

#include "quarantine/gate.h"
#include "quarantine/policy/policy.h"
#include "store/ledger/lease.h"
#include "verifiers/client/inspector.h"

struct attempt {
    const struct gate *gate;
    struct pool *pool;
    struct workspace workspace;
    struct blobs blobs;
    struct blob_session blob_session;
    struct lease lease;
    struct policy policy;
    struct run run;
    bool is_recorded;
    bool joins_queue;    /* in the transaction that saves it */
    bool is_second_look; /* nothing is reused from earlier runs, or kept for later ones */
    struct inspector inspector;
    struct cache_entries to_cache; /* in the next transaction */
};

#define AUTO_ATTEMPT CLEANUP(attempt_close) struct attempt

/* With a NULL `run_id`, the first attempt of a new run. Nothing is recorded yet. */
bool attempt_open(struct attempt *attempt, const struct gate *gate, const char *run_id,
                  int64_t number, struct error *err);
/* Takes over an attempt that is on record, and reads it afresh, with its policy. */
bool attempt_resume(struct attempt *attempt, const struct gate *gate, const char *attempt_id,
                    struct error *err);
void attempt_close(struct attempt *attempt);

/* Each of these three is one transaction, after the blobs that its records name are on disk. */
bool attempt_save(struct attempt *attempt, struct error *err);
/* A cancel that has arrived in the meantime stands, and the state is left as it is. */
bool attempt_enter(struct attempt *attempt, enum state state, const char *reason,
                   struct error *err);
/* Enters the state that the records call for. */
bool attempt_conclude(struct attempt *attempt, struct error *err);
/* For one whose owner has died: if it is still active, revokes its credentials and concludes it. */
bool attempt_recover(struct attempt *attempt, struct error *err);

/* The run of the same project that has this request's idempotency key, or NULL. */
bool attempt_find_by_key(const struct attempt *attempt, const char **out_run_id, struct error *err);

/* The request's inputs and the policy's downloads: all that a job finds under /in. */
bool attempt_inputs(const struct attempt *attempt, struct artifacts *out, struct error *err);
/* Remembers where a part of the request came from, and what was there. */
void attempt_note_source(struct attempt *attempt, const char *name, const char *path,
                         const struct artifacts *contents);
/* A path in the policy, made absolute. */
const char *attempt_path(const struct attempt *attempt, const char *path);
/* The same for mounts, which must exist and must not expose the store. */
bool attempt_mounts(const struct attempt *attempt, const struct texts *mounts, struct texts *out,
                    struct error *err);
