/* Whether the ledger is as it was written: its file, its schema, its chain and its index. */
#pragma once

#include "base/data/digest.h"
#include "base/data/list.h"
#include "store/ledger/ledger.h"

struct integrity {
    struct digest known_head; /* set by the caller, if a head was kept elsewhere */
    struct digest head;       /* none without records */
    int64_t records;
    bool is_readable;    /* false for a ledger that is absent, blank or beyond reading */
    struct texts faults; /* each one sentence */
};

/* Damage is listed as faults, and is no error. Reads one snapshot, and holds up no writer. */
bool integrity_check(const struct ledger *ledger, struct pool *pool, struct integrity *integrity,
                     struct error *err);
