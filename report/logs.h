/* A job's two streams as JSON: those on record, or what a running job has printed so far. */
#pragma once

#include "quarantine/gate.h"

struct log_offsets {
    int64_t stream[2]; /* standard output and error */
};

/* Of each stream from its offset on, at most the last `limit` bytes. A new reference. */
json_t *logs_encode(const struct gate *gate, const struct run *run, struct log_offsets from,
                    size_t limit);
