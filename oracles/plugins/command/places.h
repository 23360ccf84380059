/* Which artifact a tool means by a path. It may have run on a copy, or in one of their folders. */
#pragma once

#include "base/data/list.h"

#include <holdgate/oracle.h>

struct places {
    const holdgate_call *call;
    const char *folder;             /* where the program started, as it saw it */
    LIST_OF(const holdgate_file *); /* the artifacts, by base name */
};

struct places places_index(const holdgate_call *call, struct pool *pool, const char *folder);
/* NULL if it names none, or could name several. */
const holdgate_file *places_find(const struct places *places, const char *path);
/* The first PATH:LINE in a stack trace that names an artifact. Without one, `out_line` stays. */
const holdgate_file *places_find_in_trace(const struct places *places, const char *trace,
                                          uint64_t *out_line);
