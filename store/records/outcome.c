#include "store/records/outcome.h"

const char *const decision_names[] = {"hold", "ship", "pilot", "rollback", NULL};

static const char *const action_names[] = {
    "defer",   "accept",         "reject",          "exempt", "release",       "rollback",
    "publish", "publish_failed", "publish_unknown", "recall", "recall_failed", NULL};

static const struct field outcome_fields[] = {
    ENUM_FIELD(struct outcome, action, action_names),
    ENUM_FIELD(struct outcome, decision, decision_names),
    FIELD(struct outcome, actor),
    FIELD(struct outcome, reason),
    FIELD(struct outcome, round),
    FIELD(struct outcome, destination),
    FIELD(struct outcome, target),
    TIME_FIELD(struct outcome, time),
};
const struct codec outcome_codec = CODEC(struct outcome, outcome_fields);

const char *outcome_describe(struct pool *pool, const struct outcome *outcome)
{
    static const char *const about_a_target[] = {
        [ACTION_PUBLISH] = "publishing to",
        [ACTION_PUBLISH_FAILED] = "not published to",
        [ACTION_PUBLISH_UNKNOWN] = "perhaps published to",
        [ACTION_RECALL] = "recalled from",
        [ACTION_RECALL_FAILED] = "not recalled from",
    };
    const char *reason = outcome->reason ? outcome->reason : "no reason given";
    return outcome->destination ? pool_format(pool, "released to %s", outcome->destination)
           : outcome->target && about_a_target[outcome->action]
               ? pool_format(pool, "%s %s: %s", about_a_target[outcome->action], outcome->target,
                             reason)
               : reason;
}
