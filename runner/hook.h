/* Running one of the operator's own commands on the host, unconfined, with a deadline. */
#pragma once

#include "base/data/buffer.h"
#include "base/data/list.h"
#include "base/error.h"

struct hook {
    struct texts command;
    const char *folder;       /* where it starts, if that still exists */
    struct pairs environment; /* on top of ours */
    int64_t timeout_ms;
    bool has_only_its_environment;
    bool is_interruptible; /* see interrupt.h */
};

enum {
    CANNOT_EXECUTE = 127
};

struct hook_result {
    int wait_status;
    bool has_timed_out;
    struct buffer streams[2]; /* the ends of its standard output and error */
    bool is_cut;              /* the first of those */
};

/* Fails only if it could not be started. */
bool hook_start_and_wait(struct pool *pool, const struct hook *hook, struct hook_result *out,
                         struct error *err);
void hook_result_free(struct hook_result *result);
/* "exited with status 3", "did not finish in 1m" */
const char *hook_describe_end(struct pool *pool, const struct hook *hook,
                              const struct hook_result *result);

/*
 * Gives its standard output, less the final newline. Its standard error is dropped, since it may
 * show a secret that we were never told. Fails unless it exits zero in time.
 */
bool hook_run(struct pool *pool, const struct hook *hook, const char **out_output,
              struct error *err);
