/* Sharing the limit on output among patches, so that a large one cannot crowd out the others. */
#pragma once

#include "verifiers/compare/change.h"

/* Who is served first when there is not enough for all. */
enum priority {
    PRIORITY_HIGHLIGHTED,
    PRIORITY_CHANGED,
    PRIORITY_ADDED,
    PRIORITY_REMOVED,
};

struct share {
    struct change *change;
    enum priority priority;
    char *patch;
    int64_t size;
    size_t arrival;
};

/* Fill in the first two members. */
struct shares {
    struct pool *pool;
    int64_t limit; /* bytes, for all patches together */
    int64_t held;
    size_t arrivals;
    struct {
        LIST_OF(struct share);
    } patches;
};

/* Gives the change a copy of `patch`, which later additions may cut. The change must not move. */
void shares_add(struct shares *shares, struct change *change, const char *patch,
                bool is_highlighted);
/* Cuts the patches to fit the limit. */
void shares_settle(struct shares *shares);
