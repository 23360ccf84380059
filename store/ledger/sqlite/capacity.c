#include "store/ledger/capacity.h"

#include "base/text/units.h"
#include "store/ledger/sqlite/sql.h"

#include <inttypes.h>

bool capacity_read(const struct store *store, struct capacity *out, struct error *err)
{
    return sql_number(store, "SELECT max_bytes FROM capacity", &out->max_bytes, err) &&
           sql_number(store,
                      "SELECT blob_bytes + page_count * page_size"
                      " FROM capacity, pragma_page_count, pragma_page_size",
                      &out->used_bytes, err);
}

bool capacity_set_cap(const struct store *store, int64_t max_bytes, struct error *err)
{
    AUTO_POOL pool = {0};
    return sql_run(store, pool_format(&pool, "UPDATE capacity SET max_bytes = %" PRId64, max_bytes),
                   err);
}

bool capacity_check(const struct store *store, struct error *err)
{
    struct capacity capacity;
    if (!capacity_read(store, &capacity, err)) {
        return false;
    }
    if (capacity.max_bytes == 0 || capacity.used_bytes <= capacity.max_bytes) {
        return true;
    }
    error_record(err, ERROR_SYSTEM, "the store %s is full: it would hold %s, and its cap is %s",
                 store->path, size_format(capacity.used_bytes).text,
                 size_format(capacity.max_bytes).text);
    return error_advise(err, "run `holdgate gc`, or raise the cap with `holdgate gc --max-size`");
}

bool capacity_count(const struct store *store, const struct sized_blobs *added, struct error *err)
{
    AUTO_STATEMENT *insert = NULL;
    if (!sql_prepare(store, "INSERT OR IGNORE INTO sizes VALUES (?1, ?2)", NULL, 0, &insert, err)) {
        return false;
    }
    LIST_EACH(blob, added) {
        if (sqlite3_bind_text(insert, 1, blob->sha256.hex, -1, SQLITE_STATIC) != SQLITE_OK ||
            sqlite3_bind_int64(insert, 2, blob->size) != SQLITE_OK ||
            sqlite3_step(insert) != SQLITE_DONE || sqlite3_reset(insert) != SQLITE_OK) {
            return sql_error(store, err);
        }
    }
    return true;
}

bool capacity_discount(const struct store *store, const struct digest *digest, struct error *err)
{
    return sql_change(store, "DELETE FROM sizes WHERE sha256 = ?1", SQL_TEXTS(digest->hex), err);
}

bool capacity_has(const struct store *store, const struct digest *digest)
{
    sqlite3_mutex_enter(sqlite3_db_mutex(store->db));
    sqlite3_bind_text(store->size_query, 1, digest->hex, -1, SQLITE_STATIC);
    bool is_counted = sqlite3_step(store->size_query) == SQLITE_ROW;
    sqlite3_reset(store->size_query);
    sqlite3_mutex_leave(sqlite3_db_mutex(store->db));
    return is_counted;
}

bool capacity_list(const struct store *store, struct pool *pool, struct texts *out,
                   struct error *err)
{
    return sql_list(store, pool, "SELECT sha256 FROM sizes", out, err);
}
