/* What earlier runs worked out and later ones may reuse. Any of it can be dropped at any time. */
#pragma once

#include "base/data/digest.h"
#include "base/data/list.h"
#include "store/ledger/ledger.h"

struct cache_entry {
    struct digest key;
    const char *value;
};

struct cache_entries {
    LIST_OF(struct cache_entry);
};

/* Fills in the value of each entry that the cache has. A cache that cannot be read has none. */
void cache_get(const struct ledger *ledger, struct pool *pool, struct cache_entries *entries);
/* Needs a transaction. */
bool cache_put(const struct ledger *ledger, const struct cache_entries *entries, struct error *err);
bool cache_list_older(const struct ledger *ledger, struct pool *pool, int64_t age_ms,
                      struct texts *out_keys, struct error *err);
/* Needs a transaction. */
bool cache_drop(const struct ledger *ledger, const char *key, struct error *err);
