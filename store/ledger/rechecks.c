#include "store/ledger/rechecks.h"

#include "store/ledger/sql.h"

// clang-format off
#define IS_OUT "EXISTS (SELECT 1 FROM " PLACES ")"
#define MARK_KEY(attempt_id) "'recheck ' || " attempt_id
#define EDITION "coalesce(e.value, $2)"
#define LACKS(ending) "instr(coalesce(c.value, ''), " EDITION " || '" ending "') = 0"
#define FINISHED "."
#define UNFINISHED "?"

static const char due[] =
    "SELECT attempt_id, e.key AS policy, " EDITION " AS edition FROM runs"
    " LEFT JOIN json_each($1) e ON e.key = project || '/' || policy"
    " LEFT JOIN cache c ON c.key = " MARK_KEY("attempt_id")
    " WHERE state IN ('verified', 'manual', 'succeeded_unverified')"
    " AND NOT EXISTS (SELECT 1 FROM expiries WHERE attempt_id = runs.attempt_id)"
    " AND " LACKS(FINISHED) " AND (" LACKS(UNFINISHED) " OR c.time < now_ms() - " NUMBER("$3") ")"
    " AND " IS_OUT " ORDER BY coalesce(c.time, 0), seq DESC LIMIT 100";

/* The last few marks stay, so that nodes whose signatures differ do not undo each other's work. */
static const char mark[] =
    "INSERT INTO cache VALUES (" MARK_KEY("$1") ", $2 || $3, now_ms()) ON CONFLICT (key)"
    " DO UPDATE SET value = substr(excluded.value || cache.value, 1, 500), time = excluded.time";
// clang-format on

bool rechecks_due(const struct ledger *ledger, struct pool *pool, const struct editions *editions,
                  int64_t pause_ms, struct rechecks *out, struct error *err)
{
    static const struct field fields[] = {FIELD(struct recheck, attempt_id),
                                          FIELD(struct recheck, policy),
                                          FIELD(struct recheck, edition)};
    json_t *by_policy = json_object();
    LIST_EACH(edition, &editions->by_policy) {
        json_object_set_new(by_policy, edition->key, json_string(edition->value));
    }
    *out = (struct rechecks){0};
    return sql_structs(
        ledger, pool, due,
        VALUES(sql_object(pool, by_policy), editions->otherwise, sql_integer(pause_ms).text),
        &(struct codec)CODEC(struct recheck, fields), out, err);
}

bool rechecks_mark(struct ledger *ledger, const struct recheck *recheck, bool is_finished,
                   struct error *err)
{
    return sql_commit(
        ledger, mark,
        VALUES(recheck->attempt_id, recheck->edition, is_finished ? FINISHED : UNFINISHED), err);
}

bool rechecks_count_alarms(const struct ledger *ledger, int64_t *out, struct error *err)
{
    return sql_number(ledger,
                      "SELECT count(*) FROM runs WHERE state = 'artifact_rejected' AND " IS_OUT,
                      NO_VALUES, out, err);
}
