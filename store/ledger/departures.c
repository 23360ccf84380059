#include "store/ledger/departures.h"

#include "store/ledger/ledger.h"
#include "store/ledger/sql.h"

#include <string.h>

static const struct field departure_fields[] = {
    FIELD(struct departure, attempt_id),
    FIELD(struct departure, destination),
    FIELD(struct departure, actor),
};
static const struct codec departure_codec = CODEC(struct departure, departure_fields);

static bool change(struct store *store, const char *sql, const struct departure *departure,
                   struct error *err)
{
    AUTO_POOL pool = {0};
    const char *text = codec_dump(&pool, &departure_codec, departure);
    return ledger_begin(store, err) &&
           ledger_end(store, sql_change(store, sql, SQL_TEXTS(text), err), err);
}

bool departures_add(struct store *store, const struct departure *departure, struct error *err)
{
    return change(store, "INSERT OR IGNORE INTO departures VALUES (?1)", departure, err);
}

bool departures_remove(struct store *store, const struct departure *departure, struct error *err)
{
    return change(store, "DELETE FROM departures WHERE departure = ?1", departure, err);
}

bool departures_list(const struct store *store, struct pool *pool, struct departures *out,
                     struct error *err)
{
    struct texts rows = {0};
    if (!sql_list(store, pool, "SELECT departure FROM departures", &rows, err)) {
        return false;
    }
    LIST_EACH(row, &rows) {
        struct departure departure;
        if (!codec_load(pool, &departure_codec, *row, strlen(*row), &departure, err)) {
            return false;
        }
        if (departure.attempt_id && departure.destination) {
            LIST_ADD(pool, out, departure);
        }
    }
    return true;
}
