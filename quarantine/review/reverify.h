/* Looking again at runs that have ended: fresh verifications, and withdrawal. */
#pragma once

#include "quarantine/gate.h"

/* Appends a round, under the policy at `policy_path` or else the run's newest. */
bool gate_reverify(const struct gate *gate, const char *name, const char *policy_path,
                   struct run *out, struct error *err);

struct recall {
    struct texts removed; /* absolute paths */
    struct texts kept;    /* changed since, shared with a later release, or not removable */
};

/* With `out_recall`, it also removes the released files that still match their digests. */
bool gate_rollback(const struct gate *gate, const char *name, const char *reason, struct run *out,
                   struct recall *out_recall, struct error *err);
