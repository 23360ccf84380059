/*
 * The attempts that the service has accepted and not yet seen through. One is added in the
 * transaction that records it, and removed in the one that concludes it, so a crash loses none.
 */
#pragma once

#include "store/ledger/lease.h"

/* These two need a transaction. Adding twice, or removing what is not there, is fine. */
bool queue_add(const struct ledger *ledger, const struct run *run, struct error *err);
bool queue_remove(const struct ledger *ledger, const char *attempt_id, struct error *err);

/* With a NULL `project`, of all. */
bool queue_count(const struct ledger *ledger, const char *project, int64_t *out, struct error *err);

/* What a worker is ready to take. */
struct work_kinds {
    bool jobs;
    bool checks; /* of submitted files */
    bool large;  /* runs of either kind with many bytes or files */
};

struct claim {
    struct lease lease; /* not held if there was nothing to take */
    int64_t count;      /* how often the attempt has been claimed, with this time */
    bool is_large;
};

/*
 * Takes the oldest attempt of the project that has the fewest at work, or among equals has waited
 * longest for its turn. One whose worker fails is left alone for longer after each claim.
 */
bool queue_claim(struct ledger *ledger, struct pool *pool, struct work_kinds kinds,
                 struct claim *out, struct error *err);
