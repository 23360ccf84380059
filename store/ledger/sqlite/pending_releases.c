#include "store/ledger/pending_releases.h"

#include "store/ledger/ledger.h"
#include "store/ledger/sqlite/sql.h"

#include <string.h>

static const struct field pending_release_fields[] = {
    FIELD(struct pending_release, attempt_id),
    FIELD(struct pending_release, destination),
    FIELD(struct pending_release, actor),
};
static const struct codec pending_release_codec =
    CODEC(struct pending_release, pending_release_fields);

static bool change(struct ledger *ledger, const char *sql,
                   const struct pending_release *pending_release, struct error *err)
{
    AUTO_POOL pool = {0};
    const char *text = codec_dump(&pool, &pending_release_codec, pending_release);
    return ledger_begin(ledger, err) &&
           ledger_end(ledger, sql_change(ledger, sql, SQL_TEXTS(text), err), err);
}

bool pending_releases_add(struct ledger *ledger, const struct pending_release *pending_release,
                          struct error *err)
{
    return change(ledger, "INSERT OR IGNORE INTO pending_releases VALUES (?1)", pending_release,
                  err);
}

bool pending_releases_remove(struct ledger *ledger, const struct pending_release *pending_release,
                             struct error *err)
{
    return change(ledger, "DELETE FROM pending_releases WHERE release = ?1", pending_release, err);
}

bool pending_releases_list(const struct ledger *ledger, struct pool *pool,
                           struct pending_releases *out, struct error *err)
{
    struct texts rows = {0};
    if (!sql_list(ledger, pool, "SELECT release FROM pending_releases", &rows, err)) {
        return false;
    }
    LIST_EACH(row, &rows) {
        struct pending_release pending_release;
        if (!codec_load(pool, &pending_release_codec, *row, strlen(*row), &pending_release, err)) {
            return false;
        }
        if (pending_release.attempt_id && pending_release.destination) {
            LIST_ADD(pool, out, pending_release);
        }
    }
    return true;
}
