/* The ledger's list of runs. */
#include "store/ledger/ledger.h"

#include "base/data/buffer.h"
#include "base/os/clock.h"
#include "base/text/text.h"
#include "store/ledger/sqlite/sql.h"

#include <inttypes.h>
#include <string.h>

static const struct field summary_fields[] = {
    FIELD(struct run_summary, run_id),     FIELD(struct run_summary, attempt_id),
    FIELD(struct run_summary, state),      FIELD(struct run_summary, reason),
    FIELD(struct run_summary, policy),     FIELD(struct run_summary, actor),
    FIELD(struct run_summary, created_at), FIELD(struct run_summary, labels),
};
const struct codec run_summary_codec = CODEC(struct run_summary, summary_fields);

/* It is the first value, so that it can be named several times. */
static const char search[] =
    " AND (instr(run_id, ?1) = 1 OR attempt_id = ?1 OR instr(lower(policy), lower(?1))"
    " OR EXISTS (SELECT 1 FROM json_each(labels) WHERE instr(lower(key || '=' || value), "
    "lower(?1)))"
    " OR EXISTS (SELECT 1 FROM artifacts WHERE attempt_id = runs.attempt_id"
    " AND (instr(lower(body ->> 'path'), lower(?1))"
    " OR length(?1) >= 6 AND instr(body ->> 'sha256', replace(lower(?1), 'sha256:', '')) = 1)))";

static const char *time_ago(struct pool *pool, int64_t age_ms)
{
    return age_ms > 0 ? pool_text(pool, time_format(clock_now_ms() - age_ms).text) : NULL;
}

/* Only the conditions in use go into the query, so that SQLite can pick an index for them. */
static void build_query(struct pool *pool, const struct run_filter *filter, struct buffer *sql,
                        struct texts *values)
{
    const struct pair conditions[] = {
        {"project = ?", filter->project},
        {"state = ?", filter->state},
        {"policy = ?", filter->policy},
        {"created_at > ?", time_ago(pool, filter->newer_than_ms)},
        {"created_at < ?", time_ago(pool, filter->older_than_ms)},
        {"state != ? AND attempt_id IN (SELECT attempt_id FROM outcomes WHERE body ->> 'action' = "
         "'release')",
         filter->was_released ? state_names[STATE_ROLLED_BACK] : NULL},
        {"idempotency_key = ?", filter->idempotency_key},
        {filter->starts_at_oldest ? "seq > (SELECT seq FROM runs WHERE run_id = ?)"
                                  : "seq < (SELECT seq FROM runs WHERE run_id = ?)",
         filter->before},
        {"run_id IN (SELECT substr(attempt_id, 1, instr(attempt_id, '.') - 1) FROM artifacts"
         " WHERE body ->> 'sha256' = ?)",
         filter->digest},
    };
    buffer_add_text(sql, "SELECT json_object('run_id', run_id, 'attempt_id', attempt_id,"
                         " 'state', state, 'reason', reason, 'policy', policy, 'actor', actor,"
                         " 'created_at', created_at, 'labels', json(labels)) FROM runs WHERE 1");
    if (filter->search) {
        buffer_add_text(sql, search);
        LIST_ADD(pool, values, filter->search);
    }
    for (size_t i = 0; i < COUNT_OF(conditions); i++) {
        if (conditions[i].value) {
            buffer_format(sql, " AND %s", conditions[i].key);
            LIST_ADD(pool, values, conditions[i].value);
        }
    }
    if (filter->leaves_out_queued) {
        buffer_add_text(sql, " AND attempt_id NOT IN (SELECT attempt_id FROM queue)");
    }
    LIST_EACH(label, &filter->labels) {
        buffer_add_text(
            sql, " AND EXISTS (SELECT 1 FROM json_each(labels) WHERE key = ? AND value = ?)");
        LIST_ADD(pool, values, label->key);
        LIST_ADD(pool, values, label->value);
    }
    /* One row more than asked for shows whether there is another page. */
    buffer_format(sql, " ORDER BY seq %s LIMIT %" PRId64, filter->starts_at_oldest ? "ASC" : "DESC",
                  filter->limit + 1);
}

/* A slip must not read as "there are none". */
static bool check_filter(struct pool *pool, struct run_filter *filter, struct error *err)
{
    struct digest digest = {0};
    if (!choose_word("state", filter->state, state_names, &(int){0}, err)) {
        return false;
    }
    if (filter->digest && !digest_parse(filter->digest, &digest)) {
        return error_set(err, ERROR_USAGE, "--digest takes 64 hex digits, not \"%s\"",
                         filter->digest);
    }
    filter->digest = filter->digest ? pool_text(pool, digest.hex) : NULL;
    return true;
}

bool ledger_list(struct ledger *ledger, struct pool *pool, const struct run_filter *filter,
                 struct run_page *out, struct error *err)
{
    AUTO_BUFFER sql = {0};
    AUTO_STATEMENT *rows = NULL;
    struct texts values = {0};
    struct run_filter scoped = *filter;
    if (!check_filter(pool, &scoped, err)) {
        return false;
    }
    build_query(pool, &scoped, &sql, &values);
    if (!sql_prepare(ledger, sql.bytes, values.items, values.count, &rows, err)) {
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
    return status == SQLITE_DONE || sql_error(ledger, err);
}

bool ledger_count(struct ledger *ledger, struct run_counts *out, struct error *err)
{
    AUTO_STATEMENT *rows = NULL;
    *out = (struct run_counts){0};
    if (!sql_prepare(ledger, "SELECT state, count(*) FROM runs WHERE state NOT NULL GROUP BY state",
                     NULL, 0, &rows, err)) {
        return false;
    }
    int status = SQLITE_OK;
    while ((status = sqlite3_step(rows)) == SQLITE_ROW) {
        out->in_state[MAX(0, names_find(state_names, sql_column(rows, 0)))] +=
            sqlite3_column_int64(rows, 1);
    }
    return status == SQLITE_DONE || sql_error(ledger, err);
}
