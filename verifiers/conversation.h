/* One talk with one worker, which is not trusted. Private to verifiers/. */
#pragma once

#include "base/os/channel.h"
#include "store/blobs.h"
#include "verifiers/protocol.h"

/* A step that fails on the worker's account fills in `failure`. */
struct conversation {
    const struct channel *channel;
    struct pool *pool;
    const struct inspection_plan *plan;
    struct error *failure;
};

bool conversation_survey(const struct conversation *talk, struct survey *out);

struct indexes {
    LIST_OF(size_t);
};

/*
 * Has these of the plan's artifacts checked, and fills in their places in `results`. Sets
 * `*out_is_our_fault` if it fails because one of them cannot be opened.
 */
bool conversation_check(const struct conversation *talk, const struct blobs *blobs,
                        const struct indexes *wanted, int64_t most_at_once,
                        struct file_result *results, bool *out_is_our_fault);

/* A worker that has been taken over can lie about content, but not make up rules or blame others.
 */
bool result_vet(const struct artifact *artifact, struct file_result *result, struct error *err);
