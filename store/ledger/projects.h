/* What each project uses, and may use. */
#pragma once

#include "store/ledger/ledger.h"

struct project {
    const char *name;
    int64_t jobs; /* at work */
    int64_t queued;
    int64_t used_bytes; /* see run_kept_bytes */
    int64_t max_jobs;   /* for these three, 0 is no limit */
    int64_t max_queued;
    int64_t max_bytes;
};

struct projects {
    LIST_OF(struct project);
};

extern const struct codec project_codec;

/* Those that have had a run or a limit. */
bool projects_list(const struct ledger *ledger, struct pool *pool, struct projects *out,
                   struct error *err);
/* Any other uses nothing, and has no limits. */
bool projects_get(const struct ledger *ledger, const char *name, struct project *out,
                  struct error *err);
/* In a transaction of its own. A negative limit is left as it is. */
bool projects_set_limits(struct ledger *ledger, const struct project *limits, struct error *err);
/*
 * Fails if more runs in the queue (ERROR_BUSY) or more bytes (ERROR_TOO_LARGE) would pass a limit.
 */
bool projects_check_room(const struct ledger *ledger, const char *name, int64_t runs, int64_t bytes,
                         struct error *err);
/* A project's name is also that of its folder of policies. */
bool project_check_name(const char *name, struct error *err);
