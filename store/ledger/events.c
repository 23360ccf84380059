#include "store/ledger/events.h"

#include "store/ledger/sql.h"

static const struct field event_fields[] = {
    FIELD(struct event, id),      FIELD(struct event, run_id),   FIELD(struct event, attempt_id),
    FIELD(struct event, project), FIELD(struct event, policy),   FIELD(struct event, actor),
    FIELD(struct event, labels),  FIELD(struct event, state),    FIELD(struct event, reason),
    FIELD(struct event, time),    FIELD(struct event, released),
};
const struct codec event_codec = CODEC(struct event, event_fields);

bool events_newest(const struct ledger *ledger, int64_t *out_id, struct error *err)
{
    return sql_number(ledger, "SELECT max(seq) FROM transitions", NO_VALUES, out_id, err);
}

bool events_after(const struct ledger *ledger, struct pool *pool, int64_t id, struct events *out,
                  struct error *err)
{
    // clang-format off
    static const char sql[] =
        "SELECT body, t.seq AS id, run_id, t.attempt_id, project, policy, actor, labels,"
        " (SELECT json_group_array(DISTINCT place) FROM " PLACES " WHERE placed < t.seq) AS released"
        " FROM (SELECT * FROM transitions WHERE seq > " NUMBER("$1") " ORDER BY seq LIMIT 100) t"
        " CROSS JOIN runs WHERE run_id = " RUN_OF("t.attempt_id") " ORDER BY t.seq";
    // clang-format on
    *out = (struct events){0};
    return sql_structs(ledger, pool, sql, VALUES(sql_integer(id).text), &event_codec, out, err);
}

bool events_await(const struct ledger *ledger, int timeout_ms)
{
    return ledger->driver->await_news(ledger, timeout_ms);
}

bool events_open_bookmark(struct ledger *ledger, const char *reader, int64_t *out_id,
                          struct error *err)
{
    return sql_commit(
               ledger,
               "INSERT INTO bookmarks VALUES"
               " ($1, (SELECT coalesce(max(seq), 0) FROM transitions)) ON CONFLICT DO NOTHING",
               VALUES(reader), err) &&
           sql_number(ledger, "SELECT seq FROM bookmarks WHERE reader = $1", VALUES(reader), out_id,
                      err);
}

bool events_move_bookmark(struct ledger *ledger, const char *reader, int64_t id, struct error *err)
{
    return sql_commit(
        ledger,
        "UPDATE bookmarks SET seq = " NUMBER("$2") " WHERE reader = $1 AND seq < " NUMBER("$2"),
        VALUES(reader, sql_integer(id).text), err);
}
