/* Holdgate's side of holdgate-compare, the confined helper that finds how two held files differ. */
#pragma once

#include "runner/helper.h"
#include "store/blobs/blobs.h"
#include "verifiers/compare/protocol.h"

/* Fill in the first four members. The helper starts when it is first needed. */
struct compare_client {
    struct pool *pool;
    const struct store *store;
    struct compare_setup setup; /* but for its scratch */
    int64_t deadline_ms;        /* monotonic, for all comparing together */

    struct workspace workspace;
    struct helper helper;
};

#define AUTO_COMPARE_CLIENT CLEANUP(compare_client_close) struct compare_client

void compare_client_close(struct compare_client *client);

/*
 * Checks both blobs against their digests, and compares them. The sink gets pieces that are inert
 * but for their paths and targets, and borrows each. The client can be used again after a failure.
 */
bool compare_client_compare(struct compare_client *client, const struct change *change,
                            const struct piece_sink *sink, struct error *err);
