#include "store/ledger/events.h"

#include "base/text/units.h"
#include "store/ledger/ledger.h"
#include "store/ledger/sqlite/sql.h"

#include <inttypes.h>
#include <string.h>

static const struct field event_fields[] = {
    FIELD(struct event, id),      FIELD(struct event, run_id), FIELD(struct event, attempt_id),
    FIELD(struct event, project), FIELD(struct event, policy), FIELD(struct event, actor),
    FIELD(struct event, labels),  FIELD(struct event, state),  FIELD(struct event, reason),
    FIELD(struct event, time),
};
const struct codec event_codec = CODEC(struct event, event_fields);

bool events_newest(const struct ledger *ledger, int64_t *out_id, struct error *err)
{
    return sql_number(ledger, "SELECT max(seq) FROM transitions", out_id, err);
}

bool events_after(const struct ledger *ledger, struct pool *pool, int64_t id, struct events *out,
                  struct error *err)
{
    struct texts rows = {0};
    const char *sql = pool_format(
        pool,
        "SELECT json_patch(body, json_object('id', t.seq, 'run_id', run_id,"
        " 'attempt_id', t.attempt_id, 'project', project, 'policy', policy, 'actor', actor,"
        " 'labels', json(labels))) FROM transitions t"
        " CROSS JOIN runs ON run_id = substr(t.attempt_id, 1, instr(t.attempt_id, '.') - 1)"
        " WHERE t.seq > %" PRId64 " ORDER BY t.seq LIMIT 100",
        id);
    *out = (struct events){0};
    if (!sql_list(ledger, pool, sql, &rows, err)) {
        return false;
    }
    LIST_EACH(row, &rows) {
        LIST_ADD(pool, out, (struct event){0});
        if (!codec_load(pool, &event_codec, *row, strlen(*row), LIST_LAST(out), err)) {
            return error_wrap(err, "a change of state is damaged");
        }
    }
    return true;
}

static bool write_bookmark(struct ledger *ledger, const char *sql, const char *reader,
                           struct error *err)
{
    return ledger_begin(ledger, err) &&
           ledger_end(ledger, sql_change(ledger, sql, SQL_TEXTS(reader), err), err);
}

bool events_open_bookmark(struct ledger *ledger, const char *reader, int64_t *out_id,
                          struct error *err)
{
    AUTO_POOL pool = {0};
    const char *id = NULL;
    return write_bookmark(
               ledger,
               "INSERT OR IGNORE INTO bookmarks SELECT ?1, coalesce(max(seq), 0) FROM transitions",
               reader, err) &&
           sql_text(ledger, &pool, "SELECT seq FROM bookmarks WHERE reader = ?1", SQL_TEXTS(reader),
                    &id, err) &&
           ((id && count_parse(id, out_id)) ||
            error_set(err, ERROR_SYSTEM, "the bookmark of %s is damaged", reader));
}

bool events_move_bookmark(struct ledger *ledger, const char *reader, int64_t id, struct error *err)
{
    AUTO_POOL pool = {0};
    return write_bookmark(
        ledger, pool_format(&pool, "UPDATE bookmarks SET seq = %" PRId64 " WHERE reader = ?1", id),
        reader, err);
}
