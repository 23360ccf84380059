/* The ledger's list of runs. */
#include "store/ledger/ledger.h"

#include "base/data/buffer.h"
#include "base/os/clock.h"
#include "base/text/text.h"
#include "store/ledger/search.h"
#include "store/ledger/sqlite/sql.h"

#include <inttypes.h>
#include <string.h>

// clang-format off
#define RUN_OF(attempt) "substr(" attempt ", 1, instr(" attempt ", '.') - 1)"
#define NEWEST(value, table, condition) \
    "(SELECT " value " FROM " table " WHERE attempt_id = runs.attempt_id" condition \
    " ORDER BY seq DESC LIMIT 1)"
#define DEFERRAL \
    "CASE state WHEN 'succeeded_unverified' THEN " \
    NEWEST("CASE body ->> 'action' WHEN 'defer' THEN body END", "outcomes", "") " END"

static const char columns[] =
    "SELECT json_object('run_id', run_id, 'attempt_id', attempt_id, 'state', state,"
    " 'reason', reason, 'policy', policy, 'actor', actor, 'created_at', created_at,"
    " 'labels', json(labels),"
    " 'version', (SELECT version FROM attempts WHERE attempt_id = runs.attempt_id),"
    " 'causes', json(" NEWEST("body -> 'causes'", "transitions", "") "),"
    " 'deferral', json(" DEFERRAL "),"
    " 'accepted_by', " NEWEST("body ->> 'actor'", "outcomes", " AND body ->> 'action' = 'accept'") ","
    " 'released', (SELECT json_group_array(DISTINCT body ->> 'destination') FROM outcomes"
    "  WHERE attempt_id = runs.attempt_id AND body ->> 'destination' NOT NULL),"
    " 'checked_at', " NEWEST("body ->> 'time'", "verifications", "") ","
    " 'release_within_ms', " NEWEST("body ->> 'release_within_ms'", "rounds", "") ","
    " 'has_expired', json(" NEWEST("'true'", "expiries", "") "),"
    " 'matched', (SELECT json_group_array(place) FROM"
    "  (SELECT DISTINCT place FROM hits WHERE run = runs.run_id LIMIT 5)))"
    " FROM runs WHERE 1";

/* Each kind of hit gives a run, and what in it matched. ?1 is the text, ?2 a digest, ?3 a name. */
#define ARTIFACT_HITS(condition) \
    "SELECT " RUN_OF("attempt_id") ", body ->> 'path' FROM artifacts WHERE " condition
#define MEMBER_HITS(condition) \
    "SELECT " RUN_OF("attempt_id") ", (body ->> 'path') || '!/' || m.path FROM members m" \
    " CROSS JOIN containers c ON c.id = m.container" \
    " CROSS JOIN artifacts ON body ->> 'sha256' = +c.sha256 WHERE " condition
#define ENDS_WITH_TEXT(path) "lower(substr('/' || " path ", -1 - length(?1))) = '/' || ?1"
#define PAIR "lower(key || '=' || value)"
#define LABEL_HITS(condition) \
    "SELECT run_id, 'label ' || key || '=' || value FROM runs, json_each(labels) WHERE " condition
#define ALSO " UNION ALL "

static const char no_hits[] = "SELECT NULL, NULL WHERE 0";
static const char by_digest[] =
    ALSO ARTIFACT_HITS("body ->> 'sha256' BETWEEN ?2 AND ?2 || 'g'")
    ALSO MEMBER_HITS("m.sha256 BETWEEN ?2 AND ?2 || 'g'");
static const char by_name[] =
    ALSO ARTIFACT_HITS(ARTIFACT_NAME " = ?3 AND " ENDS_WITH_TEXT("(body ->> 'path')"))
    ALSO MEMBER_HITS("m.name = ?3 AND " ENDS_WITH_TEXT("(body ->> 'path') || '!/' || m.path"));
static const char by_words[] =
    ALSO "SELECT run_id, 'its id' FROM runs WHERE instr(run_id, ?1) = 1 OR attempt_id = ?1"
    ALSO "SELECT run_id, 'policy ' || policy FROM runs WHERE instr(lower(policy), ?1)"
    ALSO ARTIFACT_HITS("instr(lower(body ->> 'path'), ?1)")
    ALSO MEMBER_HITS("instr(lower(m.path), ?1)");
static const char by_label[] = ALSO LABEL_HITS(PAIR " = ?1 OR lower(key || '=') = ?1");
static const char by_part_of_label[] = ALSO LABEL_HITS("instr(" PAIR ", ?1)");
// clang-format on

static void add_hits(struct pool *pool, const struct run_filter *filter, struct buffer *sql,
                     struct texts *values)
{
    const char *typed = filter->contains ? filter->contains : filter->search;
    struct search search = search_parse(pool, typed ? typed : "");
    buffer_format(sql, "WITH hits (run, place) AS MATERIALIZED (%s AND ?3", no_hits);
    buffer_add_text(sql, search.digest ? by_digest : "");
    if (filter->contains) {
        buffer_add_text(sql, by_name);
    } else if (filter->search) {
        buffer_add_text(sql, search.is_whole_digest ? "" : by_words);
        buffer_add_text(sql, search.is_label ? by_label : by_part_of_label);
    }
    buffer_add_text(sql, ") ");
    LIST_ADD(pool, values, search.text);
    LIST_ADD(pool, values, search.digest);
    LIST_ADD(pool, values, search.name);
}

static const char *time_ago(struct pool *pool, int64_t age_ms)
{
    return age_ms > 0 ? pool_text(pool, time_format(clock_now_ms() - age_ms).text) : NULL;
}

/* Only the conditions in use go into the query, so that SQLite can pick an index for them. */
static void add_conditions(struct pool *pool, const struct run_filter *filter, struct buffer *sql,
                           struct texts *values)
{
    const struct pair conditions[] = {
        {"project = ?", filter->project},
        {"run_id = ?", filter->run_id},
        {"state = ?", filter->state},
        {"policy = ?", filter->policy},
        {"created_at > ?", time_ago(pool, filter->newer_than_ms)},
        {"created_at < ?", time_ago(pool, filter->older_than_ms)},
        {"state != ? AND attempt_id IN (SELECT attempt_id FROM outcomes WHERE body ->> 'action' = "
         "'release')",
         filter->was_released ? state_names[STATE_ROLLED_BACK] : NULL},
        {"state = ? AND " DEFERRAL " NOT NULL",
         filter->is_deferred ? state_names[STATE_SUCCEEDED_UNVERIFIED] : NULL},
        {"idempotency_key = ?", filter->idempotency_key},
        {filter->starts_at_oldest ? "seq > (SELECT seq FROM runs WHERE run_id = ?)"
                                  : "seq < (SELECT seq FROM runs WHERE run_id = ?)",
         filter->before},
        {"run_id IN (SELECT " RUN_OF("attempt_id") " FROM artifacts WHERE body ->> 'sha256' = ?)",
         filter->digest},
    };
    for (size_t i = 0; i < COUNT_OF(conditions); i++) {
        if (conditions[i].value) {
            buffer_format(sql, " AND %s", conditions[i].key);
            LIST_ADD(pool, values, conditions[i].value);
        }
    }
    if (filter->search || filter->contains) {
        buffer_add_text(sql, " AND run_id IN (SELECT run FROM hits)");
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
}

/* A slip must not read as "there are none". */
static bool check_filter(struct pool *pool, struct run_filter *filter, struct error *err)
{
    struct search digest = search_parse(pool, filter->digest ? filter->digest : "");
    if (!choose_word("state", filter->state, state_names, &(int){0}, err)) {
        return false;
    }
    if (filter->digest && !digest.is_whole_digest) {
        return error_set(err, ERROR_USAGE, "--digest takes 64 hex digits, not \"%s\"",
                         filter->digest);
    }
    filter->digest = digest.digest;
    return !filter->search || !filter->contains ||
           error_set(err, ERROR_USAGE, "give --search or --contains, and not both");
}

static bool read_page(struct ledger *ledger, struct pool *pool, sqlite3_stmt *rows, int64_t limit,
                      struct run_page *out, struct error *err)
{
    int status = SQLITE_OK;
    while ((status = sqlite3_step(rows)) == SQLITE_ROW) {
        struct run_summary summary;
        const char *row = sql_column(rows, 0);
        if (!codec_load(pool, &run_summary_codec, row, strlen(row), &summary, err)) {
            return error_wrap(err, "the list of runs is damaged");
        }
        if (out->count > 0 && (int64_t)out->count == limit) {
            out->next = LIST_LAST(out)->run_id;
        } else {
            LIST_ADD(pool, out, summary);
        }
    }
    return status == SQLITE_DONE || sql_error(ledger, err);
}

static bool count_unindexed(struct ledger *ledger, const char *project, int64_t *out,
                            struct error *err)
{
    AUTO_STATEMENT *row = NULL;
    bool ok = sql_prepare(ledger,
                          "SELECT count(*) FROM unindexed CROSS JOIN runs USING (attempt_id)"
                          " WHERE project = coalesce(?1, project)",
                          SQL_TEXTS(project), &row, err) &&
              (sqlite3_step(row) == SQLITE_ROW || sql_error(ledger, err));
    *out = ok ? sqlite3_column_int64(row, 0) : 0;
    return ok;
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
    add_hits(pool, &scoped, &sql, &values);
    buffer_add_text(&sql, columns);
    add_conditions(pool, &scoped, &sql, &values);
    /* One row more than asked for shows whether there is another page. */
    buffer_format(&sql, " ORDER BY seq %s LIMIT %" PRId64,
                  filter->starts_at_oldest ? "ASC" : "DESC", filter->limit + 1);
    *out = (struct run_page){0};
    return sql_prepare(ledger, sql.bytes, values.items, values.count, &rows, err) &&
           read_page(ledger, pool, rows, filter->limit, out, err) &&
           (!(filter->search || filter->contains) ||
            count_unindexed(ledger, filter->project, &out->unindexed, err));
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
