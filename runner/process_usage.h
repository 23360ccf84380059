/* What a set of processes is using, read from /proc: for the watchdog, where there is no cgroup. */
#pragma once

#include "base/macros.h"

#include <sys/types.h>

struct process_usage {
    int64_t tasks; /* processes and their threads */
    int64_t memory_bytes;
    int64_t cpu_ms; /* with that of children that have been waited for */
};

/*
 * Counts the process group `group`, or with 0 everything in that /proc but its init. Pages that
 * processes share are costly to apportion, so that is done only when the plain sum is over
 * `memory_limit`.
 */
struct process_usage process_usage_read(int proc_fd, pid_t group, int64_t memory_limit);
