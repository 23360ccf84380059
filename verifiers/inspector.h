/* The client of the inspection worker. The worker parses; this side only hands over descriptors. */
#pragma once

#include "store/blobs.h"
#include "verifiers/loader.h"

/* Zeroed, it is stopped. */
struct inspector {
    struct loader_link link;
    struct engine_wish wish;
    struct error failure; /* why there is no worker, if there is none */
};

#define AUTO_INSPECTOR CLEANUP(inspector_stop) struct inspector

struct inspection {
    struct greeting worker;
    struct findings tree;      /* on the artifacts' own names and links */
    struct file_result *files; /* one for each artifact; zeroed for those not reached */
    struct findings failure;   /* one finding, if the worker did not get through them all */
};

/*
 * Asks for a worker, and returns at once, so that the engine loads while the caller does other
 * things. An inspector that has those signatures loaded already keeps them.
 */
void inspector_start(struct inspector *inspector, const struct engine_wish *wish);

/*
 * Puts the plan's artifacts through the worker, which then ends. Whatever goes wrong with the
 * worker is a finding in `out->failure`. This fails only if the artifacts cannot be opened, or on
 * an interrupt.
 */
bool inspector_run(struct inspector *inspector, struct pool *pool, const struct blobs *blobs,
                   const struct inspection_plan *plan, int64_t timeout_ms, struct inspection *out,
                   struct error *err);
void inspector_stop(struct inspector *inspector);
