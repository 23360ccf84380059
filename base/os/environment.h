/* What a process inherits. */
#pragma once

#include "base/data/pool.h"

/* NULL if it is unset or empty. */
const char *environment_get(const char *name);

enum {
    USUAL_OPEN_FILES = 8192
};

/* Whoever started us may have left descriptors, signals or limits in a state that would do harm. */
void environment_prepare(int64_t open_files);

const char *host_name(struct pool *pool);
