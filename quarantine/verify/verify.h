/* One round of verification. The steps add records to the attempt's run, and save nothing. */
#pragma once

#include "quarantine/attempt.h"
#include "quarantine/intake.h"

/* An intake under the policy's `ignore` and contract limits. */
struct intake intake_for_outputs(struct attempt *attempt);

/* Takes the paths in as the run's artifacts. */
bool submission_take(struct attempt *attempt, const struct texts *paths, struct error *err);

/* Notes which checks the policy requires of which artifacts. */
void round_begin(struct attempt *attempt);
/* Adds a verification to the newest round. */
void round_add(struct attempt *attempt, struct verification verification);

/* Starts the worker, which loads the engine while other work goes on. */
bool verifiers_warm_up(struct attempt *attempt, struct error *err);
bool verifiers_run(struct attempt *attempt, struct error *err);
bool oracles_run(struct attempt *attempt, struct error *err);
