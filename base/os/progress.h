/*
 * How far long work has got. Any code may say so; it costs next to nothing, and is shown only if
 * the program has set a listener. For one thread.
 */
#pragma once

#include "base/macros.h"

struct progress {
    const char *activity; /* such as "reading"; NULL when there is nothing to show */
    const char *name;     /* of the current file, in any bytes; may be empty */
    int64_t bytes;        /* of this activity */
};

enum {
    PROGRESS_INTERVAL_MS = 100
};

/* It is called at most once an interval, and once more when the work pauses. */
void progress_listen(void (*listener)(const struct progress *progress));
/* Whether there is an activity, and somebody to tell of it. */
bool progress_is_shown(void);

/* `activity` is a literal. A new one starts again from no bytes. */
void progress_at(const char *activity, const char *name);
void progress_add(int64_t bytes);
void progress_pause(void);

static inline void progress_end_scope(const bool *scope)
{
    (void)scope;
    progress_pause();
}

/* What is shown ends with the enclosing block, so that it is never in the way of other output. */
#define PROGRESS_SCOPE UNUSED CLEANUP(progress_end_scope) const bool progress_scope = true

/* For good, since from now on a name may hold a secret. */
void progress_hide_names(void);
