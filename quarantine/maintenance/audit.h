/* `audit`: the ledger, every blob, and every reference from the one to the other. */
#pragma once

#include "store/ledger/integrity.h"
#include "store/store.h"

struct audit {
    struct integrity ledger; /* its faults are all of the audit's */
    int64_t attempts;
    int64_t expired;
    int64_t blobs;
};

/* Damage is listed as faults, and is no error. It writes nothing, and is safe beside any other
 * command. */
bool audit_store(struct store *store, struct pool *pool, struct audit *audit, struct error *err);
