#include "store/records/publication.h"

#include "base/text/text.h"

static const char *const publication_state_names[] = {"absent", "unknown", "published", "recalled",
                                                      NULL};

static const struct field publication_fields[] = {
    FIELD(struct publication, target),
    ENUM_FIELD(struct publication, state, publication_state_names),
    FIELD(struct publication, address),
    FIELD(struct publication, reason),
};
const struct codec publication_codec = CODEC(struct publication, publication_fields);

struct publication run_publication(const struct run *run, const char *target)
{
    static const enum publication_state after[] = {
        [ACTION_PUBLISH] = PUBLICATION_UNKNOWN,
        [ACTION_PUBLISH_UNKNOWN] = PUBLICATION_UNKNOWN,
        [ACTION_PUBLISH_FAILED] = PUBLICATION_ABSENT,
        [ACTION_RELEASE] = PUBLICATION_THERE,
        [ACTION_RECALL] = PUBLICATION_RECALLED,
    };
    struct publication publication = {target};
    LIST_EACH(outcome, &run->outcomes) {
        if (text_equal(outcome->target, target)) {
            publication.state = outcome->action == ACTION_RECALL_FAILED ? publication.state
                                                                        : after[outcome->action];
            publication.address = outcome->destination ? outcome->destination : publication.address;
            publication.reason = outcome->reason;
            publication.round =
                outcome->action == ACTION_PUBLISH ? outcome->round : publication.round;
            publication.was_automatic |= text_equal(outcome->actor, POLICY_ACTOR);
        }
    }
    return publication;
}

bool publication_may_be_there(const struct publication *publication)
{
    return publication->state == PUBLICATION_THERE || publication->state == PUBLICATION_UNKNOWN;
}

struct publications run_publications(struct pool *pool, const struct run *run)
{
    struct texts targets = {0};
    struct publications all = {0};
    LIST_EACH(outcome, &run->outcomes) {
        if (outcome->target && !texts_have(&targets, outcome->target)) {
            LIST_ADD(pool, &targets, outcome->target);
            LIST_ADD(pool, &all, run_publication(run, outcome->target));
        }
    }
    return all;
}
