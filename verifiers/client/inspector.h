/* The client of the inspection worker. The worker parses; this side only hands over descriptors. */
#pragma once

#include "store/blobs/blobs.h"
#include "verifiers/client/loader.h"
#include "verifiers/client/reuse.h"

/* Zeroed, it is stopped. */
struct inspector {
    struct loader_link link;
    struct engine_config config;
    bool needs_every_signature; /* or else those for Windows programs wait until one turns up */
    bool is_started;
    struct session *session; /* between inspector_begin and inspector_finish */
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

struct inspection_order {
    struct inspection_plan plan;
    const struct blobs *blobs;
    struct reuse_scope scope;
    int64_t timeout_ms; /* for each step: no one file gets longer */
};

/* If the worker is ready, hands it the first files, so that it is busy while the caller is. */
void inspector_begin(struct inspector *inspector, struct pool *pool,
                     const struct inspection_order *order);
/*
 * Puts the rest through the worker, which then ends. Whatever goes wrong with the worker is a
 * finding in `out->failure`, and a new worker takes the files that are left. This fails only if the
 * artifacts cannot be opened, or on an interrupt; `out` then has the results so far.
 */
bool inspector_finish(struct inspector *inspector, struct inspection *out, struct error *err);
void inspector_stop(struct inspector *inspector);
