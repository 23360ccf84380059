/* Withdrawing a run, and recalling the files that it released. */
#pragma once

#include "quarantine/gate.h"

struct recall {
    struct texts removed; /* absolute paths */
    struct texts kept;    /* changed since, shared with a later release, or not removable */
};

/* With `out_recall`, it also removes the released files that still match their digests. */
bool gate_rollback(const struct gate *gate, const char *name, const char *reason, struct run *out,
                   struct recall *out_recall, struct error *err);
