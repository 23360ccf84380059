#include "store/ledger/capacity.h"

#include "base/text/units.h"
#include "store/ledger/sqlite/sql.h"

#include <inttypes.h>

bool capacity_read(const struct ledger *ledger, struct capacity *out, struct error *err)
{
    return sql_number(ledger, "SELECT max_bytes FROM capacity", &out->max_bytes, err) &&
           sql_number(ledger,
                      "SELECT blob_bytes + page_count * page_size"
                      " FROM capacity, pragma_page_count, pragma_page_size",
                      &out->used_bytes, err);
}

bool capacity_set_cap(const struct ledger *ledger, int64_t max_bytes, struct error *err)
{
    AUTO_POOL pool = {0};
    return sql_run(ledger,
                   pool_format(&pool, "UPDATE capacity SET max_bytes = %" PRId64, max_bytes), err);
}

bool capacity_check(const struct ledger *ledger, struct error *err)
{
    struct capacity capacity;
    if (!capacity_read(ledger, &capacity, err)) {
        return false;
    }
    if (capacity.max_bytes == 0 || capacity.used_bytes <= capacity.max_bytes) {
        return true;
    }
    error_record(err, ERROR_SYSTEM, "the store %s is full: it would hold %s, and its cap is %s",
                 ledger->path, size_format(capacity.used_bytes).text,
                 size_format(capacity.max_bytes).text);
    return error_advise(err, "run `holdgate gc`, or raise the cap with `holdgate gc --max-size`");
}

static bool add_to_total(const struct ledger *ledger, int64_t bytes, struct error *err)
{
    AUTO_POOL pool = {0};
    return bytes == 0 ||
           sql_run(
               ledger,
               pool_format(&pool, "UPDATE capacity SET blob_bytes = blob_bytes + %" PRId64, bytes),
               err);
}

bool capacity_count(const struct ledger *ledger, const struct sized_blobs *added, struct error *err)
{
    AUTO_STATEMENT *insert = NULL;
    int64_t new_bytes = 0;
    if (!sql_prepare(ledger, "INSERT OR IGNORE INTO sizes VALUES (?1, ?2)", NULL, 0, &insert,
                     err)) {
        return false;
    }
    LIST_EACH(blob, added) {
        if (sqlite3_bind_text(insert, 1, blob->sha256.hex, -1, SQLITE_STATIC) != SQLITE_OK ||
            sqlite3_bind_int64(insert, 2, blob->size) != SQLITE_OK ||
            sqlite3_step(insert) != SQLITE_DONE || sqlite3_reset(insert) != SQLITE_OK) {
            return sql_error(ledger, err);
        }
        new_bytes += sqlite3_changes(ledger->db) > 0 ? blob->size : 0;
    }
    return add_to_total(ledger, new_bytes, err);
}

bool capacity_discount(const struct ledger *ledger, const struct digest *digest, struct error *err)
{
    return sql_change(ledger,
                      "UPDATE capacity SET blob_bytes = blob_bytes -"
                      " coalesce((SELECT bytes FROM sizes WHERE sha256 = ?1), 0)",
                      SQL_TEXTS(digest->hex), err) &&
           sql_change(ledger, "DELETE FROM sizes WHERE sha256 = ?1", SQL_TEXTS(digest->hex), err);
}

bool capacity_has(const struct ledger *ledger, const struct digest *digest)
{
    sqlite3_mutex_enter(sqlite3_db_mutex(ledger->db));
    sqlite3_bind_text(ledger->size_query, 1, digest->hex, -1, SQLITE_STATIC);
    bool is_counted = sqlite3_step(ledger->size_query) == SQLITE_ROW;
    sqlite3_reset(ledger->size_query);
    sqlite3_mutex_leave(sqlite3_db_mutex(ledger->db));
    return is_counted;
}

bool capacity_list(const struct ledger *ledger, struct pool *pool, struct texts *out,
                   struct error *err)
{
    return sql_list(ledger, pool, "SELECT sha256 FROM sizes", out, err);
}
