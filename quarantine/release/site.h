/* The folder that a release goes to. Private to quarantine/release. */
#pragma once

#include "quarantine/gate.h"
#include "store/blobs/blobs.h"

enum occupancy {
    OCCUPANCY_ABSENT,
    OCCUPANCY_EMPTY,
    OCCUPANCY_FILLED,
};

struct site {
    const char *path; /* absolute, with links resolved as far as it exists */
    enum occupancy occupancy;
    int parent_fd;
    const char *staging; /* a sibling, so that one rename puts it in place */
};

/* Fails if no release could go there. */
bool site_survey(const struct gate *gate, const struct destination *destination, struct site *out,
                 struct error *err);
/* Whether it has exactly these in it. */
bool site_holds(struct pool *pool, const struct site *site, const struct artifacts *artifacts);
/* Fails if it is filled and may not be replaced. */
bool site_check_free(const struct site *site, const struct destination *destination,
                     struct error *err);

/* Waits its turn in the parent folder, which it has until `parent_fd` is closed. */
bool site_enter(struct pool *pool, struct site *site, struct error *err);
bool site_stage(const struct site *site, const struct blobs *blobs,
                const struct artifacts *artifacts, struct error *err);
/* Puts the staged folder in place, durably, or fails and leaves things as they were. */
bool site_swap(const struct site *site, struct error *err);
void site_swap_back(const struct site *site);
/* Returns whether the staged folder, or what was swapped out for it, is gone. */
bool site_leave(struct site *site);
