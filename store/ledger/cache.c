#include "store/ledger/cache.h"

#include "base/data/map.h"
#include "store/ledger/sql.h"

struct lookup {
    struct pool *pool;
    struct map found;
};

static bool take_entry(void *context, const struct sql_row *row, UNUSED struct error *err)
{
    struct lookup *lookup = context;
    if (row->values[1]) {
        map_put(lookup->pool, &lookup->found, pool_text(lookup->pool, row->values[0]),
                pool_text(lookup->pool, row->values[1]));
    }
    return true;
}

void cache_get(const struct ledger *ledger, struct pool *pool, struct cache_entries *entries)
{
    AUTO_POOL scratch = {0};
    struct lookup lookup = {pool};
    struct error same_as_empty;
    json_t *keys = json_object();
    LIST_EACH(entry, entries) {
        json_object_set_new(keys, entry->key.hex, json_null());
    }
    sql_each(ledger, "SELECT key, value FROM cache WHERE key IN (SELECT key FROM json_each($1))",
             VALUES(sql_object(&scratch, keys)), take_entry, &lookup, &same_as_empty);
    LIST_EACH(entry, entries) {
        entry->value = map_get(&lookup.found, entry->key.hex);
    }
}

bool cache_put(const struct ledger *ledger, const struct cache_entries *entries, struct error *err)
{
    enum {
        ROWS_AT_ONCE = 4096
    };
    bool ok = true;
    for (size_t i = 0; ok && i < entries->count;) {
        AUTO_POOL pool = {0};
        json_t *rows = json_object();
        for (size_t end = MIN(i + ROWS_AT_ONCE, entries->count); i < end; i++) {
            json_object_set_new(rows, entries->items[i].key.hex,
                                json_string(entries->items[i].value));
        }
        ok = sql_change(
            ledger,
            "INSERT INTO cache SELECT key, value, now_ms() FROM json_each($1) WHERE true"
            " ON CONFLICT (key) DO UPDATE SET value = excluded.value, time = excluded.time",
            VALUES(sql_object(&pool, rows)), err);
    }
    return ok;
}

bool cache_drop_older(struct ledger *ledger, int64_t age_ms, struct error *err)
{
    return sql_commit(ledger, "DELETE FROM cache WHERE time < now_ms() - " NUMBER("$1"),
                      VALUES(sql_integer(age_ms).text), err);
}
