/* Running one of the operator's own commands on the host, unconfined, with a deadline. */
#pragma once

#include "base/data/list.h"
#include "base/error.h"

struct hook {
    struct texts command;
    const char *folder;       /* where it starts, if that still exists */
    struct pairs environment; /* on top of ours */
    int64_t timeout_ms;
};

/*
 * Gives its standard output, less the final newline. Its standard error is dropped, since it may
 * show a secret that we were never told. Fails unless it exits zero in time.
 */
bool hook_run(struct pool *pool, const struct hook *hook, const char **out_output,
              struct error *err);
