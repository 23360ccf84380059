/*
 * Which released runs have been looked at with which edition of the signatures and rules. The marks
 * are in the cache, so to lose one costs another look and no more.
 */
#pragma once

#include "store/ledger/ledger.h"

struct editions {
    struct pairs by_policy; /* by PROJECT/NAME */
    const char *otherwise;
};

struct recheck {
    const char *attempt_id;
    const char *policy; /* its key in `by_policy`, or NULL */
    const char *edition;
};

struct rechecks {
    LIST_OF(struct recheck);
};

/*
 * Some of the runs that are released, retained and not rejected, and have no mark of their edition.
 * The longest unseen come first. One whose look was not finished waits `pause_ms` for the next.
 */
bool rechecks_due(const struct ledger *ledger, struct pool *pool, const struct editions *editions,
                  int64_t pause_ms, struct rechecks *out, struct error *err);
/* A transaction of its own. */
bool rechecks_mark(struct ledger *ledger, const struct recheck *recheck, bool is_finished,
                   struct error *err);
/* The runs of every project that are rejected, though they were released. */
bool rechecks_count_alarms(const struct ledger *ledger, int64_t *out, struct error *err);
