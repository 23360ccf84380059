/* What the policy makes of a verifier's finding: `allow`, `names` and waivers. */
#pragma once

#include "quarantine/policy/policy.h"

/* What is added to the message of a finding that a waiver once covered, before the day. */
#define WAIVER_EXPIRED " (its waiver expired on "

/* Whether a step of a finding's path was decoded from the one before it, as "(text)" is. */
bool step_is_part(const struct finding *finding, size_t step);

/* `artifact` is the one that the finding is in, or NULL. */
void finding_adjust(struct pool *pool, const struct policy *policy, const struct artifact *artifact,
                    int64_t now_ms, struct finding *finding);
