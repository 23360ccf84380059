/* The tool calls in hand. Each has a process, since jobs fork, take signals and can crash. */
#pragma once

#include "cli/mcp/rpc.h"
#include "cli/mcp/tools.h"

#include <sys/types.h>

enum {
    MOST_CALLS = 8
};

struct pending_call {
    pid_t pid; /* 0 for a free place */
    int result_fd;
    struct rpc_request request;
    int64_t started_ms;
    int64_t progress_due_ms;
    bool is_cancelled;
};

struct calls {
    struct invocation *call;
    const char *folder; /* private, and removed when the server ends */
    struct pending_call pending[MOST_CALLS];
    size_t count;
};

/* The request is answered now if it cannot start, and otherwise by calls_collect. */
void calls_start(struct calls *calls, const struct tool *tool, const struct rpc_request *request);
/* Answers those that have ended. */
void calls_collect(struct calls *calls);
/* Sends the progress that is due, and returns the monotonic time at which more will be. */
int64_t calls_tell_progress(struct calls *calls);
/* Stops the call with this id, or all of them for NULL. They get no answer. */
void calls_cancel(struct calls *calls, const json_t *id);
