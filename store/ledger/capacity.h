/*
 * How large the store is, and may become. The ledger keeps a running total of the blobs, so that
 * asking costs the same in a store of any size. Whatever changes it needs a transaction.
 */
#pragma once

#include "store/blobs/blobs.h"
#include "store/ledger/ledger.h"

struct capacity {
    int64_t used_bytes; /* by the blobs, and an embedded ledger */
    int64_t max_bytes;  /* 0: no cap */
};

bool capacity_read(const struct ledger *ledger, struct capacity *out, struct error *err);
bool capacity_set_cap(const struct ledger *ledger, int64_t max_bytes, struct error *err);
/* Fails if the store is over its cap. */
bool capacity_check(const struct ledger *ledger, struct error *err);

/* A blob counts once, however often it is added. */
bool capacity_count(const struct ledger *ledger, const struct sized_blobs *added,
                    struct error *err);
bool capacity_discount(const struct ledger *ledger, const struct digest *digest, struct error *err);
/* False too if the ledger cannot be read. Needs no transaction, and threads may share it. */
bool capacity_has(const struct ledger *ledger, const struct digest *digest);
/* After a crash, some of these may be gone. */
bool capacity_list(const struct ledger *ledger, struct pool *pool, struct sized_blobs *out,
                   struct error *err);
