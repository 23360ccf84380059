/* The supervisor's side of a sandbox. Private to runner/job. */
#pragma once

#include "runner/job/init.h"
#include "runner/reaper.h"

struct sandbox {
    struct pool *pool;
    const struct job *job;
    struct cgroup cgroup;
    struct reaper reaper;
    pid_t init_pid;
    struct channel channel;
    struct attached_fds fds; /* by enum ready_fd */
    struct init_message ready;
};

void sandbox_order(const struct sandbox *sandbox, enum order order);
/* Ends init, and so every process, and removes the cgroups. /out stays readable. */
bool sandbox_tear_down(struct sandbox *sandbox, struct error *err);
