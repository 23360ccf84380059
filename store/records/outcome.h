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
};

struct outcomes {
    LIST_OF(struct outcome);
};

extern const struct codec outcome_codec;
