/* One talk with one worker, which is not trusted. Private to verifiers/. */
#pragma once

#include "base/os/channel.h"
#include "store/blobs/blobs.h"
#include "verifiers/client/reuse.h"

/* A step that fails on the worker's account fills in `failure`. */
struct conversation {
    const struct channel *channel;
    struct pool *pool;
    const struct inspection_plan *plan;
    struct error *failure;
    struct scan_memory *scans; /* NULL if nothing may be reused */
};

bool conversation_survey(const struct conversation *talk, struct survey *out);

struct indexes {
    LIST_OF(size_t);
};

/* How many files that worker can be handed at once. */
size_t greeting_group_size(const struct greeting *worker);
/* Hands over these of the plan's artifacts. Sets `*out_is_our_fault` if one cannot be opened. */
bool conversation_send(const struct conversation *talk, const struct blobs *blobs,
                       const struct indexes *group, bool *out_is_our_fault);
/* Fills in their places in `out`. */
bool conversation_receive(const struct conversation *talk, const struct indexes *group,
                          struct file_result *out);

/* A worker that is taken over can lie about content, but not make up rules or blame others. */
bool result_vet(const struct artifact *artifact, struct file_result *result, struct error *err);
