/* `gc`: expires the attempts whose retention has ended, and deletes what no other attempt needs. */
#pragma once

#include "quarantine/gate.h"
#include "store/ledger/capacity.h"

struct collection {
    bool is_dry_run;      /* set by the caller: the rest then says what would happen */
    struct texts expired; /* attempts' ids */
    int64_t blobs;
    int64_t bytes; /* of those blobs */
    int64_t images;
    struct capacity capacity; /* as it stands at the end */
};

/* Deletes nothing if any attempt's records cannot be read. */
bool gc_collect(const struct gate *gate, struct collection *collection, struct error *err);
/* 0 lifts the cap. */
bool gc_set_cap(const struct gate *gate, int64_t max_bytes, struct error *err);
/* Ends the retention of all of a run's attempts now. The next collection deletes their bytes. */
bool gc_expire(const struct gate *gate, const char *name, const char *reason, struct run *out,
               struct error *err);
