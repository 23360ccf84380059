/* A worker: it confines itself, checks one run's artifacts, and ends. */
#pragma once

#include "base/os/channel.h"
#include "verifiers/malware/engine.h"

struct worker_start {
    struct channel channel;
    const char *scratch;
    struct engine *engine; /* NULL for no malware scan */
    struct signature_info signatures;
    struct digest build;
};

/* Returns true when Holdgate hangs up. */
bool worker_serve(const struct worker_start *start, struct error *err);
