/* Where a run stands with each destination that a command publishes to, as its outcomes tell. */
#pragma once

#include "store/records/run.h"

struct publication {
    const char *target;
    enum publication_state {
        PUBLICATION_ABSENT,  /* never tried, or it failed */
        PUBLICATION_UNKNOWN, /* it was begun, and nobody knows how it ended */
        PUBLICATION_THERE,
        PUBLICATION_RECALLED,
    } state;
    const char *address; /* once it has been there */
    const char *reason;  /* of its newest outcome; NULL if it was never tried */
};

struct publications {
    LIST_OF(struct publication);
};

extern const struct codec publication_codec;

struct publication run_publication(const struct run *run, const char *target);
/* Each target that was ever tried. */
struct publications run_publications(struct pool *pool, const struct run *run);
