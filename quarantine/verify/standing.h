/*
 * What earlier rounds leave standing. A FAIL stands until the same check
 * passes, or waivers cover it: dropping the check from the policy does not lift it.
 */
#pragma once

#include "store/records/run.h"

/* The first required verification of this kind, in any round, whose FAIL still stands; or NULL. */
const struct verification *standing_failure(const struct run *run, enum check_kind kind);

/* The standing matches that `clean`, the malware scan of the round under way, no longer makes. */
struct findings standing_vanished_matches(struct pool *pool, const struct run *run,
                                          const struct verification *clean);

/* Whether a reviewer has already accepted every reason for which the newest round holds the run. */
bool doubts_are_accepted(const struct run *run,
                         struct texts (*doubts_of)(struct pool *, const struct run *));
