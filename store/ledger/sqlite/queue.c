#include "store/ledger/queue.h"

#include "store/ledger/sqlite/sql.h"

bool queue_add(const struct ledger *ledger, const char *attempt_id, struct error *err)
{
    return sql_change(ledger, "INSERT OR IGNORE INTO queue (attempt_id) VALUES (?1)",
                      SQL_TEXTS(attempt_id), err);
}

bool queue_remove(const struct ledger *ledger, const char *attempt_id, struct error *err)
{
    return sql_change(ledger, "DELETE FROM queue WHERE attempt_id = ?1", SQL_TEXTS(attempt_id),
                      err);
}

bool queue_count(const struct ledger *ledger, int64_t *out, struct error *err)
{
    return sql_number(ledger, "SELECT count(*) FROM queue", out, err);
}

bool queue_list(const struct ledger *ledger, struct pool *pool, size_t count, struct texts *out,
                struct error *err)
{
    return sql_list(ledger, pool,
                    pool_format(pool, "SELECT attempt_id FROM queue ORDER BY seq LIMIT %zu", count),
                    out, err);
}
