/* The ledger's list of runs. */
#include "store/ledger.h"

#include "base/data/buffer.h"
#include "store/sql.h"

#include <inttypes.h>
#include <string.h>

static const struct field summary_fields[] = {
    FIELD(struct run_summary, run_id),     FIELD(struct run_summary, attempt_id),
    FIELD(struct run_summary, state),      FIELD(struct run_summary, reason),
    FIELD(struct run_summary, policy),     FIELD(struct run_summary, actor),
    FIELD(struct run_summary, created_at), FIELD(struct run_summary, labels),
};
const struct codec run_summary_codec = CODEC(struct run_summary, summary_fields);

/* Only the conditions in use go into the query, so that SQLite can pick an index for them. */
static void build_query(struct pool *pool, const struct run_filter *filter, struct buffer *sql,
                        struct texts *values)
{
    const struct pair conditions[] = {
        {"state = ?", filter->state},
        {"policy = ?", filter->policy},
        {"created_at > ?", filter->created_after},
        {"created_at < ?", filter->created_before},
        {"state != ? AND attempt_id IN (SELECT attempt_id FROM outcomes WHERE body ->> 'action' = "
         "'release')",
         filter->was_released ? state_names[STATE_ROLLED_BACK] : NULL},
        {"idempotency_key = ?", filter->idempotency_key},
        {"seq < (SELECT seq FROM runs WHERE run_id = ?)", filter->before},
        {"run_id IN (SELECT substr(attempt_id, 1, instr(attempt_id, '.') - 1) FROM artifacts"
         " WHERE body ->> 'sha256' = ?)",
         filter->digest},
    };
    buffer_add_text(sql, "SELECT json_object('run_id', run_id, 'attempt_id', attempt_id,"
                         " 'state', state, 'reason', reason, 'policy', policy, 'actor', actor,"
                         " 'created_at', created_at, 'labels', json(labels)) FROM runs WHERE 1");
    for (size_t i = 0; i < COUNT_OF(conditions); i++) {
        if (conditions[i].value) {
            buffer_format(sql, " AND %s", conditions[i].key);
            LIST_ADD(pool, values, conditions[i].value);
        }
    }
    LIST_EACH(label, &filter->labels) {
        buffer_add_text(
            sql, " AND EXISTS (SELECT 1 FROM json_each(labels) WHERE key = ? AND value = ?)");
        LIST_ADD(pool, values, label->key);
        LIST_ADD(pool, values, label->value);
    }
    /* One row more than asked for shows whether there is another page. */
    buffer_format(sql, " ORDER BY seq DESC LIMIT %" PRId64, filter->limit + 1);
}

bool ledger_list(struct store *store, struct pool *pool, const struct run_filter *filter,
                 struct run_page *out, struct error *err)
{
    AUTO_BUFFER sql = {0};
    AUTO_STATEMENT *rows = NULL;
    struct texts values = {0};
    build_query(pool, filter, &sql, &values);
    if (!sql_prepare(store, sql.bytes, values.items, values.count, &rows, err)) {
        return false;
    }

    struct run_page page = {0};
    int status = SQLITE_OK;
    while ((status = sqlite3_step(rows)) == SQLITE_ROW) {
        struct run_summary summary;
        const char *row = sql_column(rows, 0);
        if (!codec_load(pool, &run_summary_codec, row, strlen(row), &summary, err)) {
            return error_wrap(err, "the list of runs is damaged");
        }
        if (page.count > 0 && (int64_t)page.count == filter->limit) {
            page.next = LIST_LAST(&page)->run_id;
        } else {
            LIST_ADD(pool, &page, summary);
        }
    }
    *out = page;
    return status == SQLITE_DONE || sql_error(store, err);
}
