/* Picking many runs at once, for the commands that act on them in bulk. */
#pragma once

#include "cli/operations.h"

struct chosen_run {
    const char *attempt_id;
    int64_t version; /* as it was when it was chosen */
};

struct chosen_runs {
    LIST_OF(struct chosen_run);
};

/*
 * Those of `names`, or else of all runs and oldest first, that the call's filter and --rule pick.
 */
bool select_runs(const struct invocation *call, const struct texts *names, struct chosen_runs *out,
                 struct error *err);
/* Fails if a finding of another rule or family blocks the run too. */
bool run_check_sole_blocker(struct pool *pool, const struct run *run, const char *rule,
                            struct error *err);
