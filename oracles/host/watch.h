/* Watching one call's process, within its limits, until it and all that it started are gone. */
#pragma once

#include "oracles/host/requests.h"

#include <sys/types.h>

struct watched {
    pid_t pid; /* also its process group */
    int reply_fd;
    int log_fd;
    int chmod_fd; /* a seccomp listener, or -1 */
    const char *scratch;
    int holdgate_fd; /* if this closes, there is nobody left to answer */
    int request_fd;
};

struct answer watch_call(struct pool *pool, struct watched call, struct host_service *service);
