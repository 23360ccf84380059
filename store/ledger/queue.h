/*
 * The attempts that the service has accepted and not yet seen through. One is added in the
 * transaction that records it, and removed in the one that concludes it, so a crash loses none.
 */
#pragma once

#include "base/data/list.h"
#include "store/ledger/ledger.h"

/* These two need a transaction. Adding twice, or removing what is not there, is fine. */
bool queue_add(const struct ledger *ledger, const char *attempt_id, struct error *err);
bool queue_remove(const struct ledger *ledger, const char *attempt_id, struct error *err);

bool queue_count(const struct ledger *ledger, int64_t *out, struct error *err);
/* The `count` that have waited longest. */
bool queue_list(const struct ledger *ledger, struct pool *pool, size_t count, struct texts *out,
                struct error *err);
