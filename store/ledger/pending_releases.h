/*
 * Releases that are under way. A folder and the ledger cannot change in one step, so a release is
 * noted here first, and whoever comes after a crash knows where to look for files that have left.
 */
#pragma once

#include "base/data/list.h"
#include "store/ledger/ledger.h"

struct pending_release {
    const char *attempt_id;
    const char *destination; /* as the outcome will name it */
    const char *actor;
};

struct pending_releases {
    LIST_OF(struct pending_release);
};

/* Each of these two is a transaction of its own. */
bool pending_releases_add(struct ledger *ledger, const struct pending_release *pending_release,
                          struct error *err);
bool pending_releases_remove(struct ledger *ledger, const struct pending_release *pending_release,
                             struct error *err);

bool pending_releases_list(const struct ledger *ledger, struct pool *pool,
                           struct pending_releases *out, struct error *err);
