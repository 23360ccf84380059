#include "store/ledger/queue.h"

#include "store/ledger/sqlite/sql.h"

bool queue_add(const struct store *store, const char *attempt_id, struct error *err)
{
    return sql_change(store, "INSERT OR IGNORE INTO queue (attempt_id) VALUES (?1)",
                      SQL_TEXTS(attempt_id), err);
}

bool queue_remove(const struct store *store, const char *attempt_id, struct error *err)
{
    return sql_change(store, "DELETE FROM queue WHERE attempt_id = ?1", SQL_TEXTS(attempt_id), err);
}

bool queue_count(const struct store *store, int64_t *out, struct error *err)
{
    return sql_number(store, "SELECT count(*) FROM queue", out, err);
}

bool queue_list(const struct store *store, struct pool *pool, size_t count, struct texts *out,
                struct error *err)
{
    return sql_list(store, pool,
                    pool_format(pool, "SELECT attempt_id FROM queue ORDER BY seq LIMIT %zu", count),
                    out, err);
}
