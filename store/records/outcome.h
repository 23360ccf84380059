/* An outcome is what somebody decided. It never changes a verification. */
#pragma once

#include "base/data/codec.h"

enum decision {
    DECISION_HOLD,
    DECISION_SHIP,
    DECISION_PILOT,
    DECISION_ROLLBACK,
};

extern const char *const decision_names[];

enum action {
    ACTION_DEFER,
    ACTION_ACCEPT,
    ACTION_REJECT,
    ACTION_EXEMPT, /* the policy's own acceptance of its `oracles: none` outputs */
    ACTION_RELEASE,
    ACTION_ROLLBACK,
    /* These have a target, and so has the release that ends a publication. See publication.h. */
    ACTION_PUBLISH, /* the intent */
    ACTION_PUBLISH_FAILED,
    ACTION_PUBLISH_UNKNOWN,
    ACTION_RECALL,
    ACTION_RECALL_FAILED,
};

struct outcome {
    enum action action;
    enum decision decision;
    const char *actor;
    const char *reason;
    int64_t round;           /* it rests on the verifications of this round */
    const char *destination; /* of a release: a folder here, a node's file://HOST/FOLDER, or a
                                client's HOST:FOLDER */
    int64_t time;
    const char *target; /* one of the policy's destinations, or an s3:// address */
};

struct outcomes {
    LIST_OF(struct outcome);
};

extern const struct codec outcome_codec;

/* What it says, in a line. */
const char *outcome_describe(struct pool *pool, const struct outcome *outcome);
