/* One round of verification. The steps add records to the attempt's run, and save nothing. */
#pragma once

#include "quarantine/intake/intake.h"
#include "quarantine/lifecycle/attempt.h"

/* An intake under the policy's `ignore` and contract limits. */
struct intake intake_for_outputs(struct attempt *attempt);

/* Takes the order's paths, or what was delivered, in as the run's artifacts. */
bool submission_take(struct attempt *attempt, const struct order *order, struct error *err);

/* Notes which checks the policy requires of which artifacts. */
void round_begin(struct attempt *attempt);
/* Adds a verification to the newest round. */
void round_add(struct attempt *attempt, struct verification verification);

/* The signatures for a policy that is in `folder`. `override` may be NULL. */
const char *policy_signatures(struct pool *pool, const struct policy *policy, const char *folder,
                              const char *override);
/* Optional: starts the worker early, so that it loads the engine while other work goes on. */
void verifiers_warm_up(struct attempt *attempt);
/* `meanwhile` may be NULL. It is done once, at a moment when the worker is busy if there is one. */
bool verifiers_run(struct attempt *attempt, chore *meanwhile, struct error *err);
/* Whether any of the newest round's artifacts has one. */
bool oracles_are_wanted(const struct attempt *attempt);
bool oracles_run(struct attempt *attempt, struct error *err);
