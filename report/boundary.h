/* All that a frozen job may do, in words, for whoever has to approve it. */
#pragma once

#include "quarantine/policy/policy.h"

struct boundary_topic {
    const char *topic;
    struct texts lines; /* none: the job has none of it */
};

struct boundary {
    const char *attempt_id;
    struct digest request_sha256;
    struct {
        LIST_OF(struct boundary_topic);
    } boundary;
};

extern const struct codec boundary_codec;

struct boundary boundary_of(struct pool *pool, const struct request *request,
                            const struct policy *policy);
/* Who can cancel it. */
struct texts boundary_stoppers(struct pool *pool, const struct request *request);
