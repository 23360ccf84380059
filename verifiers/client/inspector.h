/* The client of the inspection worker. The worker parses; this side only hands over descriptors. */
#pragma once

#include "store/blobs/blobs.h"
#include "verifiers/client/loader.h"
#include "verifiers/client/reuse.h"

/* Zeroed, it is stopped. */
struct inspector {
    struct loader_link link;
    struct engine_config config;
    bool is_started;
    /* Set while the worker has no engine, in the hope that every result can be reused. */
    const struct signature_info *recalled;
    struct digest fingerprint; /* of the config's signatures, as they were at the start */
    struct error failure;      /* why there is no worker, if there is none */
};

#define AUTO_INSPECTOR CLEANUP(inspector_stop) struct inspector

struct inspection {
    struct greeting worker;
    struct survey tree;
    struct file_result *files; /* one for each artifact; zeroed for those not reached */
    /* One for each file that a worker failed on, and one with no path if that ended it all. */
    struct findings failure;
    struct cache_entries to_keep; /* for later runs */
};

/*
 * Asks for a worker, and returns at once, so that the engine loads while the caller does other
 * things. An inspector that has those signatures loaded already keeps them. If `scope` has used
 * them before, they are not loaded until a file needs them.
 */
void inspector_start(struct inspector *inspector, struct pool *pool,
                     const struct engine_config *config, const struct reuse_scope *scope);

typedef bool chore(void *context, struct error *err);

struct inspection_order {
    struct inspection_plan plan;
    const struct blobs *blobs;
    struct reuse_scope scope;
    int64_t timeout_ms; /* for each step: no one file gets longer */
    chore *meanwhile;   /* optional: done once, where possible while we would only be waiting */
    void *context;
};

/*
 * Puts the plan's artifacts through the worker, which then ends. Whatever goes wrong with the
 * worker is a finding in `out->failure`, and a new worker takes the files that are left. This fails
 * only if the artifacts cannot be opened, if the chore fails, or on an interrupt.
 */
bool inspector_run(struct inspector *inspector, struct pool *pool, struct inspection_order *order,
                   struct inspection *out, struct error *err);
void inspector_stop(struct inspector *inspector);
