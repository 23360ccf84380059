/* Picking many runs at once, for the commands that act on them in bulk. */
#pragma once

#include "quarantine/gate.h"
#include "store/ledger/ledger.h"

struct selection {
    struct texts names;       /* if there are none, the filter picks among all runs */
    struct run_filter filter; /* its limit and page are ignored */
    const char *rule;         /* only runs that this rule or family blocks */
};

/* Attempt ids, oldest first for a filter. */
bool gate_select(const struct gate *gate, const struct selection *selection, struct texts *out,
                 struct error *err);
/* Fails if a finding of another rule or family blocks the run too. */
bool run_check_sole_blocker(struct pool *pool, const struct run *run, const char *rule,
                            struct error *err);
