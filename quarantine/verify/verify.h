/* One round of verification. The steps add records to the evaluation's run, and save nothing. */
#pragma once

#include "quarantine/intake/intake.h"
#include "quarantine/verify/evaluation.h"

/* An intake under the policy's `ignore` and contract limits. */
struct intake intake_for_outputs(struct evaluation *evaluation);

/* Takes the order's paths, or what was delivered, in as the run's artifacts. */
bool submission_take(struct evaluation *evaluation, const struct order *order, struct error *err);

/* Notes which checks the policy requires of which artifacts. */
void round_begin(struct evaluation *evaluation);
/* Adds a verification to the newest round. */
void round_add(struct evaluation *evaluation, struct verification verification);

/* The signatures for a policy that is in `folder`. `override` may be NULL. */
const char *policy_signatures(struct pool *pool, const struct policy *policy, const char *folder,
                              const char *override);
/* Optional: starts the worker early, so that it loads the engine while other work goes on. */
void verifiers_warm_up(struct evaluation *evaluation);
/* Optional: hands the worker its first files if it is ready for them, and does not wait. */
void verifiers_begin(struct evaluation *evaluation);
/* If it is cut short after a FAIL has arrived, it adds its verifications all the same. */
bool verifiers_run(struct evaluation *evaluation, struct error *err);

/* Is told of each oracle's first FAIL, as soon as that is among the run's verifications. */
struct observer {
    bool (*on_failure)(void *context, struct error *err);
    void *context;
};

/* Whether any of the newest round's artifacts has an oracle. */
bool oracles_are_wanted(const struct evaluation *evaluation);
/* `observer` may be NULL. */
bool oracles_run(struct evaluation *evaluation, const struct observer *observer, struct error *err);
