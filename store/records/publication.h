/* Where a run stands with each destination that a command publishes to, as its outcomes tell. */
#pragma once

#include "store/records/run.h"

/* The actor of what is published automatically. */
#define POLICY_ACTOR "policy"

/* What a destination's commands can say by their exit codes, besides that all is well. */
enum {
    CHECK_SAYS_ABSENT = 1,
    PUBLISH_SAYS_UNKNOWN = 75, /* EX_TEMPFAIL */
};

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
    int64_t round;       /* whose policy and files it was last begun with */
    bool was_automatic;
};

struct publications {
    LIST_OF(struct publication);
};

extern const struct codec publication_codec;

struct publication run_publication(const struct run *run, const char *target);
/* Whether it is there, or may be. */
bool publication_may_be_there(const struct publication *publication);
/* Each target that was ever tried. */
struct publications run_publications(struct pool *pool, const struct run *run);
