#include "store/ledger/cache.h"

#include "base/os/clock.h"
#include "store/ledger/sqlite/sql.h"

#include <inttypes.h>

void cache_get(const struct ledger *ledger, struct pool *pool, struct cache_entries *entries)
{
    AUTO_STATEMENT *row = NULL;
    struct error same_as_empty;
    /* One snapshot for all, or each would take and drop the ledger's read lock. */
    if (!sql_prepare(ledger, "SELECT value FROM cache WHERE key = ?1", NULL, 0, &row,
                     &same_as_empty) ||
        !sql_run(ledger, "SAVEPOINT cache", &same_as_empty)) {
        return;
    }
    LIST_EACH(entry, entries) {
        sqlite3_bind_text(row, 1, entry->key.hex, -1, SQLITE_STATIC);
        entry->value = sqlite3_step(row) == SQLITE_ROW ? pool_text(pool, sql_column(row, 0)) : NULL;
        sqlite3_reset(row);
    }
    sql_run(ledger, "RELEASE cache", &same_as_empty);
}

bool cache_put(const struct ledger *ledger, const struct cache_entries *entries, struct error *err)
{
    AUTO_STATEMENT *insert = NULL;
    if (entries->count > 0 &&
        !sql_prepare(ledger, "REPLACE INTO cache VALUES (?1, ?2, ?3)", NULL, 0, &insert, err)) {
        return false;
    }
    int64_t now_ms = clock_now_ms();
    LIST_EACH(entry, entries) {
        if (sqlite3_bind_text(insert, 1, entry->key.hex, -1, SQLITE_STATIC) != SQLITE_OK ||
            sqlite3_bind_text(insert, 2, entry->value, -1, SQLITE_STATIC) != SQLITE_OK ||
            sqlite3_bind_int64(insert, 3, now_ms) != SQLITE_OK ||
            sqlite3_step(insert) != SQLITE_DONE || sqlite3_reset(insert) != SQLITE_OK) {
            return sql_error(ledger, err);
        }
    }
    return true;
}

bool cache_drop_older(const struct ledger *ledger, int64_t time_ms, struct error *err)
{
    AUTO_POOL pool = {0};
    return sql_run(ledger, pool_format(&pool, "DELETE FROM cache WHERE time < %" PRId64, time_ms),
                   err);
}
