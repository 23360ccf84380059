/*
 * Releases that are under way. A folder and the ledger cannot change in one step, so a release is
 * noted here first, and whoever comes after a crash knows where to look for files that have left.
 */
#pragma once

#include "base/data/list.h"
#include "store/store.h"

struct departure {
    const char *attempt_id;
    const char *destination; /* absolute */
    const char *actor;
};

struct departures {
    LIST_OF(struct departure);
};

/* Each of these two is a transaction of its own. */
bool departures_add(struct store *store, const struct departure *departure, struct error *err);
bool departures_remove(struct store *store, const struct departure *departure, struct error *err);

bool departures_list(const struct store *store, struct pool *pool, struct departures *out,
                     struct error *err);
