/* Verifying again a run that has ended. */
#pragma once

#include "quarantine/gate.h"

/* Appends a round, under the policy at `policy_path` or else the run's newest. */
bool gate_reverify(const struct gate *gate, const char *name, const char *policy_path,
                   struct run *out, struct error *err);
