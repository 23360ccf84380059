/* The ledger's list of runs. */
#include "store/ledger/listing.h"

#include "base/data/buffer.h"
#include "base/os/clock.h"
#include "base/text/text.h"
#include "store/ledger/search.h"
#include "store/ledger/sql.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// clang-format off
#define NEWEST(value, table, condition) \
    "(SELECT " value " FROM " table " WHERE attempt_id = runs.attempt_id" condition \
    " ORDER BY seq DESC LIMIT 1)"
#define DEFERRAL \
    "CASE WHEN state IN ('succeeded_unverified', 'awaiting_approval') THEN " \
    NEWEST("CASE body ->> 'action' WHEN 'defer' THEN body END", "outcomes", \
           " AND (state = 'awaiting_approval' OR " NUMBER("body ->> 'round'") " > 0)") " END"
#define RELATIVES(wanted, given) \
    "run_id IN (WITH RECURSIVE kin (id) AS (SELECT " wanted " FROM parents WHERE " given " = ?" \
    " UNION SELECT " wanted " FROM kin JOIN parents ON " given " = id) SELECT id FROM kin)"

static const char columns[] =
    "SELECT run_id, attempt_id, state, reason, policy, actor, created_at, labels,"
    " (SELECT version FROM attempts WHERE attempt_id = runs.attempt_id) AS version, "
    NEWEST("body ->> 'causes'", "transitions", "") " AS causes, "
    DEFERRAL " AS deferral, "
    NEWEST("body ->> 'actor'", "outcomes", " AND body ->> 'action' = 'accept'") " AS accepted_by,"
    " (SELECT json_group_array(DISTINCT place) FROM " PLACES ") AS released, "
    NEWEST("body ->> 'time'", "verifications", "") " AS checked_at, "
    NEWEST("body ->> 'release_within_ms'", "rounds", "") " AS release_within_ms, "
    NEWEST("'true'", "expiries", "") " AS has_expired,"
    " (SELECT json_group_array(place) FROM"
    "  (SELECT DISTINCT place FROM hits WHERE run = runs.run_id LIMIT 5) few) AS matched"
    " FROM runs WHERE true";

/* Each kind of hit gives a run, and what in it matched. $1 is the text, $2 a digest, $3 a name. */
#define ARTIFACT_HITS(condition) \
    "SELECT " RUN_OF("attempt_id") ", body ->> 'path' FROM artifacts WHERE " condition
/* With a column's affinity on one side, SQLite would not use the index on the other. */
#define MEMBER_HITS(condition) \
    "SELECT " RUN_OF("attempt_id") ", (body ->> 'path') || '!/' || m.path" \
    " FROM members m CROSS JOIN containers c CROSS JOIN artifacts" \
    " WHERE c.id = m.container AND body ->> 'sha256' = c.sha256 || '' AND " condition
#define ENDS_WITH_TEXT(path) \
    "lower(substr('/' || " path ", length('/' || " path ") - length($1))) = '/' || $1"
#define PAIR "lower(key || '=' || value)"
#define LABEL_HITS(condition) \
    "SELECT run_id, 'label ' || key || '=' || value FROM runs, json_each(labels) WHERE " condition
#define ALSO " UNION ALL "

static const char no_hits[] = "SELECT $1, $1 WHERE false";
static const char by_digest[] =
    ALSO ARTIFACT_HITS("body ->> 'sha256' BETWEEN $2 AND $2 || 'g'")
    ALSO MEMBER_HITS("m.sha256 BETWEEN $2 AND $2 || 'g'");
static const char by_name[] =
    ALSO ARTIFACT_HITS(ARTIFACT_NAME " = " NAME_KEY("$3") " AND " ENDS_WITH_TEXT("(body ->> 'path')"))
    ALSO MEMBER_HITS("m.name = " NAME_KEY("$3") " AND " ENDS_WITH_TEXT("(body ->> 'path') || '!/' || m.path"));
static const char by_words[] =
    ALSO "SELECT run_id, 'its id' FROM runs WHERE instr(run_id, $1) = 1 OR attempt_id = $1"
    ALSO "SELECT run_id, 'policy ' || policy FROM runs WHERE instr(lower(policy), $1) > 0"
    ALSO ARTIFACT_HITS("instr(lower(body ->> 'path'), $1) > 0")
    ALSO MEMBER_HITS("instr(lower(m.path), $1) > 0");
static const char by_label[] = ALSO LABEL_HITS(PAIR " = $1 OR lower(key || '=') = $1");
static const char by_part_of_label[] = ALSO LABEL_HITS("instr(" PAIR ", $1) > 0");
// clang-format on

static void add_hits(struct pool *pool, const struct run_filter *filter, struct buffer *sql,
                     struct texts *values)
{
    const char *typed = filter->contains ? filter->contains : filter->search;
    struct search search = search_parse(pool, typed ? typed : "");
    buffer_format(sql, "WITH hits (run, place) AS MATERIALIZED (%s", no_hits);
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

/* Appends `text`, with the number of a new value in place of its "?". */
static void add_value(struct pool *pool, const char *text, const char *value, struct buffer *sql,
                      struct texts *values)
{
    const char *mark = strchr(text, '?');
    LIST_ADD(pool, values, value);
    buffer_format(sql, " AND %.*s$%zu%s", (int)(mark - text), text, values->count, mark + 1);
}

/* Only the conditions in use go into the query, so that an index can be picked for them. */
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
        {"state != ? AND EXISTS (SELECT 1 FROM " PLACES ")",
         filter->was_released ? state_names[STATE_ROLLED_BACK] : NULL},
        {"state IN (?, 'awaiting_approval') AND " DEFERRAL " IS NOT NULL",
         filter->is_deferred ? state_names[STATE_SUCCEEDED_UNVERIFIED] : NULL},
        {RELATIVES("child", "parent"), filter->built_on},
        {RELATIVES("parent", "child"), filter->ancestor_of},
        {"idempotency_key = ?", filter->idempotency_key},
        {filter->starts_at_oldest ? "seq > (SELECT seq FROM runs WHERE run_id = ?)"
                                  : "seq < (SELECT seq FROM runs WHERE run_id = ?)",
         filter->before},
        {"run_id IN (SELECT " RUN_OF("attempt_id") " FROM artifacts WHERE body ->> 'sha256' = ?)",
         filter->digest},
    };
    for (size_t i = 0; i < COUNT_OF(conditions); i++) {
        if (conditions[i].value) {
            add_value(pool, conditions[i].key, conditions[i].value, sql, values);
        }
    }
    if (filter->search || filter->contains) {
        buffer_add_text(sql, " AND run_id IN (SELECT run FROM hits)");
    }
    if (filter->leaves_out_queued) {
        buffer_add_text(sql, " AND attempt_id NOT IN (SELECT attempt_id FROM queue)");
    }
    LIST_EACH(label, &filter->labels) {
        add_value(pool, "EXISTS (SELECT 1 FROM json_each(labels) WHERE key = ?", label->key, sql,
                  values);
        add_value(pool, "value = ?)", label->value, sql, values);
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

bool ledger_list(struct ledger *ledger, struct pool *pool, const struct run_filter *filter,
                 struct run_page *out, struct error *err)
{
    AUTO_BUFFER sql = {0};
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
    if (!sql_structs(ledger, pool, sql.bytes, values, &run_summary_codec, out, err)) {
        return false;
    }
    if (out->count > 1 && (int64_t)out->count > filter->limit) {
        out->count--;
        out->next = LIST_LAST(out)->run_id;
    }
    return !(filter->search || filter->contains) ||
           sql_number(ledger,
                      "SELECT count(*) FROM unindexed u CROSS JOIN runs"
                      " WHERE runs.attempt_id = u.attempt_id AND project = coalesce($1, project)",
                      VALUES(filter->project), &out->unindexed, err);
}

static bool take_count(void *context, const struct sql_row *row, UNUSED struct error *err)
{
    struct run_counts *counts = context;
    counts->in_state[MAX(0, names_find(state_names, row->values[0]))] +=
        strtoll(row->values[1], NULL, 10);
    return true;
}

bool ledger_count(struct ledger *ledger, struct run_counts *out, struct error *err)
{
    *out = (struct run_counts){0};
    return sql_each(ledger,
                    "SELECT state, count(*) FROM runs WHERE state IS NOT NULL GROUP BY state",
                    NO_VALUES, take_count, out, err);
}

bool listing_policy_text(const struct ledger *ledger, struct pool *pool, const char *attempt_id,
                         const char **out, struct error *err)
{
    return sql_text(ledger, pool,
                    "SELECT body ->> 'policy' ->> 'text' FROM rounds WHERE attempt_id = $1"
                    " ORDER BY seq DESC LIMIT 1",
                    VALUES(attempt_id), out, err);
}
