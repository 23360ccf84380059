/* The limits on a job or an oracle call: their names and their defaults. */
#pragma once

#include "runner/process_usage.h"
#include "store/records/request.h"

enum limit {
    LIMIT_NONE,
    LIMIT_WALL,
    LIMIT_CPU,
    LIMIT_MEMORY,
    LIMIT_PROCESSES,
    LIMIT_DISK,
    LIMIT_FILES,
    LIMIT_LOG,
    LIMIT_OPEN_FILES,
};

/* Its key under `limits`. */
const char *limit_name(enum limit limit);
int64_t limit_value(enum limit limit, const struct limits *limits);
/* "memory limit of 512 MiB" */
const char *limit_describe(struct pool *pool, enum limit limit, const struct limits *limits);

/* Fills in the limits that are zero. */
struct limits limits_with_defaults(struct limits limits, int64_t default_wall_ms);
/* The first of memory, processes and CPU that `usage` is over. */
enum limit limit_exceeded_by(const struct process_usage *usage, const struct limits *limits);
