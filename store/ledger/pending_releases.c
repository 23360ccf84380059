#include "store/ledger/pending_releases.h"

#include "store/ledger/sql.h"

static const struct field pending_release_fields[] = {
    FIELD(struct pending_release, attempt_id),
    FIELD(struct pending_release, destination),
    FIELD(struct pending_release, actor),
};
static const struct codec pending_release_codec =
    CODEC(struct pending_release, pending_release_fields);

bool pending_releases_add(struct ledger *ledger, const struct pending_release *pending_release,
                          struct error *err)
{
    AUTO_POOL pool = {0};
    return sql_commit(ledger, "INSERT INTO pending_releases VALUES ($1) ON CONFLICT DO NOTHING",
                      VALUES(codec_dump(&pool, &pending_release_codec, pending_release)), err);
}

bool pending_releases_remove(struct ledger *ledger, const struct pending_release *pending_release,
                             struct error *err)
{
    AUTO_POOL pool = {0};
    return sql_commit(ledger, "DELETE FROM pending_releases WHERE release = $1",
                      VALUES(codec_dump(&pool, &pending_release_codec, pending_release)), err);
}

bool pending_releases_list(const struct ledger *ledger, struct pool *pool,
                           struct pending_releases *out, struct error *err)
{
    return sql_structs(ledger, pool,
                       "SELECT release AS body FROM pending_releases"
                       " WHERE release ->> 'attempt_id' IS NOT NULL"
                       " AND release ->> 'destination' IS NOT NULL",
                       NO_VALUES, &pending_release_codec, out, err);
}
