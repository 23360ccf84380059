/*
 * Globs that match a whole name. `*` takes anything but a slash (leading dots too), `?` one such
 * character, `**` any folders or none, `{a,b}` either, and a backslash quotes what follows it.
 * Matching takes time proportional to pattern length times name length, whatever the name.
 */
#pragma once

#include "base/data/list.h"
#include "base/error.h"

struct glob {
    const char *text;
    struct texts alternatives; /* with the braces multiplied out */
};

struct globs {
    LIST_OF(struct glob);
};

bool glob_compile(struct pool *pool, const char *text, struct glob *out, struct error *err);
bool glob_matches(const struct glob *glob, const char *name);
bool globs_match(const struct globs *globs, const char *name);
