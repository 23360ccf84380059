/* Passing a running job's output on to the ledger, masked, for `logs --follow`. */
#pragma once

#include "quarantine/lifecycle/attempt.h"

struct streaming {
    struct attempt *attempt;
    size_t sent[2];
    int64_t next_ms; /* monotonic; 0 before the first call */
};

/* Cheap when it is not yet time. What cannot be sent now is sent later. */
void streaming_update(struct streaming *streaming, const struct buffer logs[2]);
