/* Verifying again a run that has ended. */
#pragma once

#include "quarantine/verify/evaluation.h"

/* Appends a round, under the policy at `policy_path` or else the run's newest. */
bool gate_reverify(const struct gate *gate, const char *name, const char *policy_path,
                   struct run *out, struct error *err);

/* Whether it has a verdict that could change, and still has its bytes. */
bool reverify_check_allowed(const struct gate *gate, const struct run *run, struct error *err);
/* Replaces the policy, unless the new one would have taken in other files. */
bool reverify_use_policy(struct evaluation *evaluation, const char *path, struct error *err);
