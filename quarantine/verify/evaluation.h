/*
 * A policy at work on a run's files. It adds records to the run in memory, and saves none. That is
 * all that `scan`, `init` and `oracle test` need; lifecycle/attempt.h puts one on record.
 */
#pragma once

#include "quarantine/gate.h"
#include "quarantine/policy/policy.h"
#include "verifiers/client/inspector.h"
#include "verifiers/client/reader_client.h"

struct evaluation {
    const struct gate *gate;
    struct pool *pool;
    struct workspace workspace;
    struct blob_session blob_session;
    struct blobs blobs;
    struct run run;

    /* For the round at hand, which need not be what the request asked for. */
    struct policy policy;
    struct stored_policy bundle; /* its text, files and plugins: see bundle.h */
    struct texts skipped;        /* the names of verifiers */

    struct artifacts callers_inputs; /* of a new request: those that are not the policy's */
    struct inspector inspector;
    struct reader_client reader; /* see masking.h */
    const struct ledger *cache;  /* of earlier runs' results; NULL to reuse none */
    struct cache_entries to_cache;
    struct member_index to_index;
    const struct run *last_release;    /* for a trial: it stands in for the store's */
    const struct texts *debug_wrapper; /* see oracles/client.h */
};

#define AUTO_EVALUATION CLEANUP(evaluation_close) struct evaluation

/* A request that has only its ids. With a NULL `run_id`, it is of a new run. */
struct request request_identify(struct pool *pool, const char *run_id, int64_t number);

bool evaluation_open(struct evaluation *evaluation, const struct gate *gate, struct error *err);
bool evaluation_open_as(struct evaluation *evaluation, const struct gate *gate,
                        struct request identity, struct error *err);
void evaluation_close(struct evaluation *evaluation);

/* The request's inputs and the policy's downloads: all that a job finds under /in. */
bool evaluation_inputs(const struct evaluation *evaluation, struct artifacts *out,
                       struct error *err);
/* Remembers where a part of the request came from, and what was there. */
void evaluation_note_source(struct evaluation *evaluation, const char *name, const char *path,
                            const struct artifacts *contents);
/* A path in the policy, made absolute. */
const char *evaluation_path(const struct evaluation *evaluation, const char *path);
/* The same for mounts, which must exist and must not expose the store. */
bool evaluation_mounts(const struct evaluation *evaluation, const struct texts *mounts,
                       struct texts *out, struct error *err);
