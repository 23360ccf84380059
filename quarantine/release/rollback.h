/* Withdrawing a run, and recalling the files that it released. */
#pragma once

#include "quarantine/gate.h"

struct recall {
    struct texts removed; /* absolute paths, and addresses */
    struct texts kept;    /* changed since, shared with a later release, or not removable */
};

/* The places of its releases that no destination's command made. */
struct texts recall_folders(struct pool *pool, const struct run *run);

/* With `out_recall`, it also removes the files that still match their digests, and its
 * publications. */
bool gate_rollback(const struct gate *gate, const char *name, const char *reason, struct run *out,
                   struct recall *out_recall, struct error *err);
