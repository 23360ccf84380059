#include "store/records/outcome.h"

const char *const decision_names[] = {"hold", "ship", "pilot", "rollback", NULL};

static const char *const action_names[] = {"defer",   "accept",   "reject", "exempt",
                                           "release", "rollback", NULL};

static const struct field outcome_fields[] = {
    ENUM_FIELD(struct outcome, action, action_names),
    ENUM_FIELD(struct outcome, decision, decision_names),
    FIELD(struct outcome, actor),
    FIELD(struct outcome, reason),
    FIELD(struct outcome, round),
    FIELD(struct outcome, destination),
    TIME_FIELD(struct outcome, time),
};
const struct codec outcome_codec = CODEC(struct outcome, outcome_fields);
