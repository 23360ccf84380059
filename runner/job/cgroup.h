/* A job's control groups, made beneath those that this process is already in. */
#pragma once

#include "runner/limits.h"

enum controller {
    CONTROLLER_MEMORY,
    CONTROLLER_PIDS,
    CONTROLLER_CPU,
    CONTROLLER_COUNT,
};

struct cgroup {
    struct control_group {
        const char *path; /* NULL where this controller cannot be had */
        bool is_v2;
        int join_fd; /* a process joins by writing "0" here */
    } groups[CONTROLLER_COUNT];
    const char *vacated; /* a v2 group that we stepped out of, to give it children */
};

/* For a process whose children supervise jobs side by side: steps aside once, for all of them. */
void cgroup_share(void);
/* Takes what the host allows. That may be nothing, which is no error. */
void cgroup_create(struct pool *pool, const char *name, const struct limits *limits,
                   struct cgroup *out);
bool cgroup_has(const struct cgroup *cgroup, enum controller controller);
/* For the job's first process, before it executes anything. */
bool cgroup_join(const struct cgroup *cgroup);

/* What the kernel itself refused or killed for, or the CPU limit if that has been passed. */
enum limit cgroup_limit_hit(const struct cgroup *cgroup, const struct limits *limits);
/* NOT_OBSERVED without the controller. */
int64_t cgroup_cpu_ms(const struct cgroup *cgroup);
int64_t cgroup_peak_memory(const struct cgroup *cgroup);

bool cgroup_remove(struct cgroup *cgroup, struct error *err);
