/*
 * Mark and sweep. Runs are loaded and blobs are listed without a lock. Whatever changes the store
 * does so in short turns, each of which first marks what has been recorded since the one before.
 */
#include "quarantine/maintenance/gc.h"

#include "base/data/map.h"
#include "base/os/clock.h"
#include "base/text/text.h"
#include "quarantine/lifecycle/permission.h"
#include "store/ledger/cache.h"
#include "store/ledger/ledger.h"
#include "store/node/images.h"
#include "store/records/references.h"

#include <inttypes.h>
#include <poll.h>

enum {
    TURN_MS = 10, /* a submit may wait for a turn at each of its commits */
    PAUSE_MS = 4, /* or we would have the lock again before anybody who waits for it has woken */
};

struct collector {
    const struct gate *gate;
    struct store *store;
    struct pool *pool;
    struct collection *result;
    int64_t now;
    int64_t position;  /* in the ledger: all before it has been marked */
    struct map needed; /* the digests of blobs and images */
    struct map sizes;  /* of the blobs on disk, by digest */
};

typedef bool step_fn(struct collector *self, const char *name, struct error *err);

static void mark_digest(struct collector *self, const struct digest *digest)
{
    if (!map_get(&self->needed, digest->hex)) {
        const char *key = pool_text(self->pool, digest->hex);
        map_put(self->pool, &self->needed, key, key);
    }
}

static void mark(struct collector *self, const struct run *run)
{
    AUTO_POOL pool = {0};
    struct references references = run_references(&pool, run);
    LIST_EACH(reference, &references) {
        mark_digest(self, &reference->sha256);
    }
    if (run->expiry.time == 0) {
        mark_digest(self, &run->request.image);
    }
}

static bool is_due(const struct collector *self, const struct run *run)
{
    int64_t until = run->request.retain_until;
    return run->expiry.time == 0 && until != 0 && until <= self->now &&
           state_has_ended(run_state(run));
}

/* Marks the attempts that have new records. Given `out_due`, it lists the due ones instead. */
static bool catch_up(struct collector *self, struct texts *out_due, struct error *err)
{
    struct texts attempt_ids = {0};
    if (!ledger_changes(self->store->ledger, self->pool, &self->position, &attempt_ids, err)) {
        return false;
    }
    LIST_EACH(attempt_id, &attempt_ids) {
        AUTO_POOL pool = {0};
        struct run run;
        if (!ledger_load(self->store->ledger, &pool, *attempt_id, &run, err)) {
            error_record_remedy(err, "`holdgate audit` says what is wrong with the store");
            return error_blame(err, ERROR_SYSTEM);
        }
        if (out_due && is_due(self, &run)) {
            LIST_ADD(self->pool, out_due, *attempt_id);
        } else {
            mark(self, &run);
        }
    }
    return true;
}

/* One that has changed since it was loaded is left for the next collection. */
static bool expire(struct collector *self, struct run *run, struct error *err)
{
    struct ledger *ledger = self->store->ledger;
    const char *attempt_id = run->request.attempt_id;
    if (!is_due(self, run) || lease_is_held(ledger, attempt_id) ||
        lease_is_pinned(ledger, attempt_id)) {
        return true;
    }
    run->expiry = (struct expiry){clock_now_ms(), self->gate->caller.actor};
    if (!self->result->is_dry_run && !ledger_append(ledger, NULL, run, err)) {
        run->expiry.time = 0;
        return err->code == ERROR_CONFLICT;
    }
    LIST_ADD(self->pool, &self->result->expired, pool_text(self->pool, attempt_id));
    return true;
}

/* As many as can be loaded in a turn's time. */
static bool expire_some(struct collector *self, const struct texts *due, size_t *next,
                        struct error *err)
{
    AUTO_POOL pool = {0};
    struct ledger *ledger = self->store->ledger;
    struct {
        LIST_OF(struct run);
    } runs = {0};
    int64_t until_ms = clock_monotonic_ms() + TURN_MS;
    bool ok = true;
    do {
        LIST_ADD(&pool, &runs, (struct run){0});
        ok = ledger_load(ledger, &pool, due->items[(*next)++], LIST_LAST(&runs), err);
    } while (ok && *next < due->count && clock_ms_until(until_ms) > 0);
    if (!ok || !ledger_begin(ledger, err)) {
        return false;
    }
    LIST_EACH(run, &runs) {
        ok = ok && expire(self, run, err);
    }
    ok = ledger_end(ledger, ok, err);
    LIST_EACH(run, &runs) {
        mark(self, run);
    }
    return ok;
}

static bool expire_due(struct collector *self, struct error *err)
{
    struct texts due = {0};
    bool ok = catch_up(self, &due, err);
    for (size_t next = 0; ok && next < due.count;) {
        ok = expire_some(self, &due, &next, err);
    }
    return ok;
}

static bool is_garbage(const struct collector *self, const char *digest)
{
    return !map_get(&self->needed, digest) && !lease_is_pinned(self->store->ledger, digest);
}

static bool sweep_blob(struct collector *self, const char *name, struct error *err)
{
    struct digest digest;
    if (!digest_parse(name, &digest) || !is_garbage(self, digest.hex)) {
        return true;
    }
    bool is_gone = true;
    if (!self->result->is_dry_run &&
        (!blobs_delete(self->store, &digest, &is_gone, err) ||
         (is_gone && !capacity_discount(self->store->ledger, &digest, err)))) {
        return false;
    }
    const int64_t *size = is_gone ? map_get(&self->sizes, name) : NULL;
    self->result->blobs += size != NULL;
    self->result->bytes += size ? *size : 0;
    return true;
}

static bool sweep_image(struct collector *self, const char *name, struct error *err)
{
    if (!is_garbage(self, pool_format(self->pool, "%.*s", DIGEST_HEX_LENGTH, name))) {
        return true;
    }
    self->result->images++;
    return self->result->is_dry_run || images_discard(self->store->node, name, err);
}

/* Catching up before the lock leaves little to load under it. */
static bool for_each(struct collector *self, const struct texts *names, step_fn *step,
                     struct error *err)
{
    struct ledger *ledger = self->store->ledger;
    bool ok = true;
    for (size_t next = 0; ok && next < names->count;) {
        poll(NULL, 0, next > 0 ? PAUSE_MS : 0);
        if (!catch_up(self, NULL, err) || !ledger_begin(ledger, err)) {
            return false;
        }
        ok = catch_up(self, NULL, err);
        int64_t until_ms = clock_monotonic_ms() + TURN_MS;
        do {
            ok = ok && step(self, names->items[next++], err);
        } while (ok && next < names->count && clock_ms_until(until_ms) > 0);
        ok = ledger_end(ledger, ok, err);
        blobs_free_deleted(self->store);
    }
    return ok;
}

/* The unmarked blobs, and those that a crash deleted while they were still counted. */
static bool list_candidates(struct collector *self, struct texts *out, struct error *err)
{
    struct sized_blobs blobs = {0};
    struct sized_blobs counted = {0};
    if (!blobs_list(self->store, self->pool, &blobs, err) ||
        !capacity_list(self->store->ledger, self->pool, &counted, err)) {
        return false;
    }
    LIST_EACH(blob, &blobs) {
        map_put(self->pool, &self->sizes, blob->sha256.hex, &blob->size);
        if (!map_get(&self->needed, blob->sha256.hex)) {
            LIST_ADD(self->pool, out, blob->sha256.hex);
        }
    }
    LIST_EACH(blob, &counted) {
        if (!map_get(&self->sizes, blob->sha256.hex)) {
            LIST_ADD(self->pool, out, blob->sha256.hex);
        }
    }
    return true;
}

static bool drop_result(struct collector *self, const char *key, struct error *err)
{
    return cache_drop(self->store->ledger, key, err);
}

/* Signatures change within days, and no older result can be reused after that. */
static bool trim_cache(struct collector *self, struct error *err)
{
    struct texts keys = {0};
    return cache_list_older(self->store->ledger, self->pool, 7 * DAY_MS, &keys, err) &&
           for_each(self, &keys, drop_result, err);
}

bool gc_collect(const struct gate *gate, struct collection *collection, struct error *err)
{
    struct collector self = {gate, gate->store, gate->pool, collection, clock_now_ms()};
    struct texts blobs = {0};
    struct texts images = {0};
    if (!collection->is_dry_run) {
        gate_recover(gate);
    }
    bool ok =
        expire_due(&self, err) && list_candidates(&self, &blobs, err) &&
        for_each(&self, &blobs, sweep_blob, err) &&
        images_list(self.store->node, self.pool, &images, err) &&
        for_each(&self, &images, sweep_image, err) &&
        (collection->is_dry_run || (trim_cache(&self, err) && blobs_purge(self.store, err))) &&
        capacity_read(self.store->ledger, &collection->capacity, err);
    if (!collection->is_dry_run) {
        workspaces_sweep(self.store->node);
        blobs_trim_cache(self.store);
    }
    return ok;
}

bool gc_set_cap(const struct gate *gate, int64_t max_bytes, struct error *err)
{
    return ledger_begin(gate->store->ledger, err) &&
           ledger_end(gate->store->ledger, capacity_set_cap(gate->store->ledger, max_bytes, err),
                      err);
}

static bool expire_early(const struct gate *gate, const char *attempt_id, const char *reason,
                         struct run *out, struct error *err)
{
    struct ledger *ledger = gate->store->ledger;
    if (!gate_load(gate, gate->pool, attempt_id, out, err)) {
        return false;
    }
    if (!state_has_ended(run_state(out))) {
        error_record(err, ERROR_CONFLICT, "run %s is %s, so it still needs its bytes",
                     out->request.run_id, state_names[run_state(out)]);
        return error_advise(err, "cancel it first");
    }
    if (lease_is_held(ledger, attempt_id) || lease_is_pinned(ledger, attempt_id)) {
        return error_set(err, ERROR_BUSY, "somebody is using the bytes of %s", attempt_id);
    }
    if (out->expiry.time == 0) {
        out->expiry = (struct expiry){clock_now_ms(), gate->caller.actor, reason};
    }
    return ledger_append(ledger, NULL, out, err);
}

static bool expire_attempts(const struct gate *gate, const char *name, const char *reason,
                            struct run *out, struct error *err)
{
    bool ok = gate_load(gate, gate->pool, name, out, err) &&
              gate_load(gate, gate->pool, out->request.run_id, out, err);
    for (int64_t number = 1, count = ok ? out->request.attempt : 0; ok && number <= count;
         number++) {
        ok = expire_early(gate, pool_format(gate->pool, "%s.%" PRId64, out->request.run_id, number),
                          reason, out, err);
    }
    return ok;
}

bool gc_expire(const struct gate *gate, const char *name, const char *reason, struct run *out,
               struct error *err)
{
    struct ledger *ledger = gate->store->ledger;
    return permission_check_role(&gate->caller, ADMINS, err) &&
           (!text_is_blank(reason) || error_set(err, ERROR_USAGE, "expire needs a --reason")) &&
           ledger_begin(ledger, err) &&
           ledger_end(ledger, expire_attempts(gate, name, reason, out, err), err);
}
