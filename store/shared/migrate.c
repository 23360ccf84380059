/*
 * Copying an embedded store to a shared one. Blobs and records go first, in steps that each last,
 * and while the source is still in use. A last pass holds the source's lock, and adds all the rest.
 */
#include "base/os/progress.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "store/blobs/s3/bucket.h"
#include "store/ledger/capacity.h"
#include "store/ledger/sql.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    BLOBS_PER_STEP = 256,
    RECORDS_PER_STEP = 2000,
};

struct copier {
    struct store *from;
    struct store *to;
    struct pool *pool;
    struct migration *result;
    const char *table; /* the one at hand */
};

/* PostgreSQL gives each column its type, by name. */
static bool copy_row(void *context, const struct sql_row *row, struct error *err)
{
    const struct copier *self = context;
    AUTO_POOL pool = {0};
    json_t *object = json_object();
    for (size_t i = 0; i < row->count; i++) {
        json_object_set_new(object, row->names[i], json_from_text(row->values[i]));
    }
    const char *sql =
        pool_format(&pool, "INSERT INTO %s SELECT * FROM json_populate_record(NULL::%s, $1::json)",
                    self->table, self->table);
    return sql_change(self->to->ledger, sql, VALUES(sql_object(&pool, object)), err);
}

static bool copy_rows(struct copier *self, const char *table, const char *condition,
                      struct error *err)
{
    AUTO_POOL pool = {0};
    self->table = table;
    return sql_each(self->from->ledger, pool_format(&pool, "SELECT * FROM %s %s", table, condition),
                    NO_VALUES, copy_row, self, err);
}

/* The target must hold nothing but the start of the source's chain. */
static bool find_position(const struct copier *self, int64_t *out_seq, struct error *err)
{
    static const char hash_at[] = "SELECT hash FROM chain WHERE seq = " NUMBER("$1");
    const char *ours = NULL;
    if (!sql_number(self->to->ledger, "SELECT max(seq) FROM chain", NO_VALUES, out_seq, err)) {
        return false;
    }
    struct short_text seq = sql_integer(*out_seq);
    if (!sql_text(self->to->ledger, self->pool, hash_at, VALUES(seq.text), &self->result->head,
                  err) ||
        !sql_text(self->from->ledger, self->pool, hash_at, VALUES(seq.text), &ours, err)) {
        return false;
    }
    return text_equal(ours, self->result->head) ||
           error_set(err, ERROR_CONFLICT,
                     "%s has records that %s lacks, so nothing can be copied to it", self->to->name,
                     self->from->name);
}

static bool copy_some_records(struct copier *self, int64_t *out_count, struct error *err)
{
    AUTO_POOL pool = {0};
    int64_t copied = 0;
    int64_t newest = 0;
    if (!find_position(self, &copied, err) ||
        !sql_number(self->from->ledger, "SELECT max(seq) FROM chain", NO_VALUES, &newest, err)) {
        return false;
    }
    *out_count = MIN(newest - copied, RECORDS_PER_STEP);
    const char *range = pool_format(&pool, "WHERE seq > %" PRId64 " AND seq <= %" PRId64, copied,
                                    copied + *out_count);
    bool ok = copy_rows(self, "chain", range, err);
    for (size_t kind = 0; ok && kind < RECORD_KIND_COUNT; kind++) {
        ok = copy_rows(self, record_tables[kind], range, err);
    }
    return ok;
}

static bool copy_records(struct copier *self, struct error *err)
{
    struct ledger *target = self->to->ledger;
    for (int64_t count = 1; count > 0; self->result->records += count) {
        progress_at("copying", "the records");
        if (!ledger_begin(target, err) ||
            !ledger_end(target, copy_some_records(self, &count, err), err)) {
            return false;
        }
    }
    return true;
}

static bool copy_some_blobs(struct copier *self, const struct sized_blobs *listed,
                            struct error *err)
{
    AUTO_POOL pool = {0};
    struct ledger *target = self->to->ledger;
    struct sized_blobs sent = {0};
    LIST_EACH(blob, listed) {
        progress_at("copying", blob->sha256.hex);
        if (capacity_has(target, &blob->sha256)) {
            continue;
        }
        if (blobs_check(&(struct blobs){self->from}, &blob->sha256, err)) {
            LIST_ADD(&pool, &sent, *blob);
            self->result->blobs++;
            self->result->bytes += blob->size;
        } else if (err->errnum != ENOENT) { /* or else it has just been collected */
            return error_advise(err, "`holdgate audit` says what is wrong with the store");
        }
    }
    return bucket_upload_from(self->to, self->from, &pool, &sent, err) &&
           ledger_begin(target, err) &&
           ledger_end(target,
                      capacity_count(target, &sent, err) && bucket_record(self->to, &sent, err),
                      err);
}

static bool copy_blobs(struct copier *self, struct error *err)
{
    AUTO_POOL pool = {0};
    struct sized_blobs all = {0};
    bool ok = blobs_list(self->from, &pool, &all, err);
    for (size_t first = 0; ok && first < all.count; first += BLOBS_PER_STEP) {
        ok = copy_some_blobs(
            self, &(struct sized_blobs){all.items + first, MIN(BLOBS_PER_STEP, all.count - first)},
            err);
    }
    return ok;
}

/* Results can be worked out again, and a pending release is for the source's machine to finish. */
static bool copy_the_rest(struct copier *self, struct error *err)
{
    static const char *const tables[] = {"runs",      "attempts",  "containers", "members",
                                         "unindexed", "withdrawn", "parents",    "projects",
                                         "queue",     "tokens",    "bookmarks"};
    const struct ledger *target = self->to->ledger;
    struct capacity capacity;
    bool ok = find_position(self, &(int64_t){0}, err);
    for (size_t i = 0; ok && i < COUNT_OF(tables); i++) {
        ok = sql_change(target, pool_format(self->pool, "DELETE FROM %s", tables[i]), NO_VALUES,
                        err) &&
             copy_rows(self, tables[i], "", err);
    }
    return ok && capacity_read(self->from->ledger, &capacity, err) &&
           capacity_set_cap(target, capacity.max_bytes, err) &&
           sql_change(target,
                      "SELECT setval('containers_id_seq', (SELECT max(id) FROM containers)),"
                      " setval('queue_seq_seq', (SELECT max(seq) FROM queue))",
                      NO_VALUES, err) &&
           sql_change(target, "UPDATE store SET migrating_since = NULL", NO_VALUES, err);
}

/* A job that went on in the source could not be stopped or recorded from the copy. */
static bool check_idle(const struct copier *self, struct error *err)
{
    const char *busy = NULL;
    if (!sql_text(self->from->ledger, self->pool,
                  "SELECT attempt_id FROM runs WHERE is_leased(attempt_id) LIMIT 1", NO_VALUES,
                  &busy, err)) {
        return false;
    }
    if (busy) {
        error_record(err, ERROR_CONFLICT, "run %s is still at work in %s", busy, self->from->name);
        return error_advise(err, "stop the service, and run this again to finish the copy");
    }
    return true;
}

static bool finish(struct copier *self, struct error *err)
{
    struct ledger *target = self->to->ledger;
    return check_idle(self, err) && copy_blobs(self, err) && copy_records(self, err) &&
           ledger_begin(target, err) && ledger_end(target, copy_the_rest(self, err), err);
}

/* Until the mark is gone, no node writes to the target. */
static bool mark(const struct copier *self, struct error *err)
{
    struct ledger *target = self->to->ledger;
    return ledger_begin(target, err) &&
           ledger_end(target,
                      find_position(self, &(int64_t){0}, err) &&
                          sql_change(target, "UPDATE store SET migrating_since = now_ms()",
                                     NO_VALUES, err),
                      err);
}

bool store_migrate(const struct store_address *address, struct pool *pool, struct migration *out,
                   struct error *err)
{
    struct store_address embedded = {address->folder};
    AUTO_STORE *from = NULL;
    AUTO_STORE *to = NULL;
    PROGRESS_SCOPE;
    if (access(path_join(pool, address->folder, "ledger.db"), F_OK) != 0) {
        return error_set(err, ERROR_INPUT, "there is no embedded store in %s", address->folder);
    }
    if (!store_open(&embedded, STORE_WRITE, &from, err) ||
        !store_open(address, STORE_MIGRATE, &to, err)) {
        return false;
    }
    struct copier self = {from, to, pool, out};
    return mark(&self, err) && copy_blobs(&self, err) && copy_records(&self, err) &&
           ledger_begin(from->ledger, err) && ledger_end(from->ledger, finish(&self, err), err);
}
