/* The folder that a release goes to. Private to quarantine/release. */
#pragma once

#include "quarantine/gate.h"
#include "store/blobs/blobs.h"

enum occupancy {
    OCCUPANCY_ABSENT,
    OCCUPANCY_EMPTY,
    OCCUPANCY_FILLED,
};

struct destination {
    const char *path; /* absolute, with links resolved as far as it exists */
    enum occupancy occupancy;
    int parent_fd;
    const char *staging; /* a sibling, so that one rename puts it in place */
};

/* Fails if no release could go there. */
bool destination_examine(const struct gate *gate, const struct release_target *target,
                         struct destination *out, struct error *err);
/* Whether it has exactly these in it. */
bool destination_matches(struct pool *pool, const struct destination *destination,
                         const struct artifacts *artifacts);
/* Fails if it is filled and may not be replaced. */
bool destination_check_free(const struct destination *destination,
                            const struct release_target *target, struct error *err);

/* Locks the parent folder until `parent_fd` is closed. */
bool destination_enter(struct pool *pool, struct destination *destination, struct error *err);
bool destination_stage(const struct destination *destination, const struct blobs *blobs,
                       const struct artifacts *artifacts, struct error *err);
/* Puts the staged folder in place, durably, or fails and leaves things as they were. */
bool destination_swap(const struct destination *destination, struct error *err);
void destination_swap_back(const struct destination *destination);
/* Returns whether the staged folder, or what was swapped out for it, is gone. */
bool destination_leave(struct destination *destination);
