#include "quarantine/maintenance/audit.h"

#include "base/data/map.h"
#include "store/blobs/blobs.h"
#include "store/ledger/ledger.h"
#include "store/records/references.h"

#include <errno.h>

struct auditor {
    struct store *store;
    struct pool *pool;
    struct audit *audit;
    struct map problems;  /* by digest, for each blob that was read: `sound`, or what is wrong */
    struct error *outage; /* which is no fault, and ends the audit */
    bool has_outage;
};

static const char sound[] = "sound";
static const char missing[] = "its stored bytes are missing";

static void add_fault(struct auditor *self, const char *fault)
{
    LIST_ADD(self->pool, &self->audit->ledger.faults, pool_text(self->pool, fault));
}

/* An absence is not remembered, since a later run may bring the same bytes again. */
static const char *examine(struct auditor *self, const struct digest *digest)
{
    const char *problem = map_get(&self->problems, digest->hex);
    struct error err;
    if (problem || self->has_outage) {
        return problem ? problem : sound;
    }
    if (blobs_copy(&(struct blobs){self->store}, digest, -1, &err)) {
        problem = sound;
    } else if (error_is_outage(&err)) {
        *self->outage = err;
        self->has_outage = true;
        return sound;
    } else if (err.errnum == ENOENT) {
        return missing;
    } else {
        problem = pool_text(self->pool, err.message);
    }
    map_put(self->pool, &self->problems, pool_text(self->pool, digest->hex), problem);
    self->audit->blobs++;
    return problem;
}

static struct texts check_references(struct auditor *self, struct pool *pool, const struct run *run)
{
    struct references references = run_references(pool, run);
    struct texts faults = {0};
    LIST_EACH(reference, &references) {
        const char *problem = examine(self, &reference->sha256);
        if (problem != sound && !(problem == missing && reference->may_be_absent)) {
            LIST_ADD(pool, &faults,
                     pool_format(pool, "the %s %s of %s: %s", reference->role, reference->name,
                                 run->request.attempt_id, problem));
        }
    }
    return faults;
}

static void check_attempt(struct auditor *self, const char *attempt_id)
{
    AUTO_POOL pool = {0};
    struct run run;
    struct error err;
    if (!ledger_load(self->store->ledger, &pool, attempt_id, &run, &err)) {
        add_fault(self, pool_format(&pool, "%s cannot be read: %s", attempt_id, err.message));
        return;
    }
    struct texts faults = check_references(self, &pool, &run);
    /* It may have expired while we looked. An expiry is on record before any bytes go. */
    struct run later;
    if (faults.count > 0 && ledger_load(self->store->ledger, &pool, attempt_id, &later, &err)) {
        run = later;
        faults = check_references(self, &pool, &run);
    }
    LIST_EACH(fault, &faults) {
        add_fault(self, *fault);
    }
    self->audit->attempts++;
    self->audit->expired += run.expiry.time != 0;
}

static void check_unreferenced(struct auditor *self, const struct sized_blobs *blobs)
{
    LIST_EACH(blob, blobs) {
        if (!map_get(&self->problems, blob->sha256.hex)) {
            const char *problem = examine(self, &blob->sha256);
            if (problem != sound && problem != missing) {
                add_fault(self, problem);
            }
        }
    }
}

bool audit_store(struct store *store, struct pool *pool, struct audit *audit, struct error *err)
{
    struct auditor self = {store, pool, audit, .outage = err};
    struct sized_blobs blobs = {0};
    struct texts attempt_ids = {0};
    int64_t position = 0;
    if (!blobs_list(store, pool, &blobs, err) ||
        !integrity_check(store->ledger, pool, &audit->ledger, err) ||
        (audit->ledger.is_readable &&
         !ledger_changes(store->ledger, pool, &position, &attempt_ids, err))) {
        return false;
    }
    if (!audit->ledger.is_readable && audit->ledger.faults.count == 0 && blobs.count > 0) {
        add_fault(&self, "the store has blobs, but no ledger");
    }
    LIST_EACH(attempt_id, &attempt_ids) {
        check_attempt(&self, *attempt_id);
    }
    check_unreferenced(&self, &blobs);
    return !self.has_outage;
}
