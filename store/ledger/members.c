#include "store/ledger/members.h"

#include "base/text/path.h"
#include "base/text/text.h"
#include "store/ledger/search.h"
#include "store/ledger/sql.h"

static const struct field member_fields[] = {FIELD(struct indexed_member, path),
                                             FIELD(struct indexed_member, sha256)};
const struct codec indexed_member_codec = CODEC(struct indexed_member, member_fields);

static bool insert_members(const struct ledger *ledger, const char *container,
                           const struct indexed_members *members, struct error *err)
{
    bool ok = true;
    LIST_EACH(member, members) {
        AUTO_POOL pool = {0};
        const char *path = text_to_utf8(&pool, member->path ? member->path : "");
        ok =
            ok &&
            sql_change(
                ledger, "INSERT INTO members VALUES (" NUMBER("$1") ", $2, $3, " NAME_KEY("$4") ")",
                VALUES(container, path, member->sha256.hex, search_fold(&pool, path_base(path))),
                err);
    }
    return ok;
}

/* Wider limits or a newer reader may find more in the same bytes, and the longer list is kept. */
static bool put_one(const struct ledger *ledger, const struct artifact_index *index,
                    struct error *err)
{
    AUTO_POOL pool = {0};
    const char *container = NULL;
    return sql_text(ledger, &pool,
                    "INSERT INTO containers (sha256, count) VALUES ($1, " NUMBER(
                        "$2") ")"
                              " ON CONFLICT (sha256)"
                              " DO UPDATE SET count = excluded.count"
                              " WHERE containers.count < excluded.count RETURNING id",
                    VALUES(index->artifact.hex, pool_format(&pool, "%zu", index->members.count)),
                    &container, err) &&
           (!container || (sql_change(ledger, "DELETE FROM members WHERE container = " NUMBER("$1"),
                                      VALUES(container), err) &&
                           insert_members(ledger, container, &index->members, err)));
}

bool members_put(const struct ledger *ledger, const char *attempt_id,
                 const struct member_index *index, struct error *err)
{
    LIST_EACH(artifact, index) {
        if (!put_one(ledger, artifact, err)) {
            return false;
        }
    }
    return index->extent == INDEX_UNCHANGED ||
           sql_change(ledger,
                      index->extent == INDEX_WHOLE
                          ? "DELETE FROM unindexed WHERE attempt_id = $1"
                          : "INSERT INTO unindexed VALUES ($1) ON CONFLICT DO NOTHING",
                      VALUES(attempt_id), err);
}

bool members_find_withdrawn(const struct ledger *ledger, struct pool *pool, const char *attempt_id,
                            struct withdrawn_shares *out, struct error *err)
{
    static const struct field fields[] = {FIELD(struct withdrawn_share, run_id),
                                          FIELD(struct withdrawn_share, example),
                                          FIELD(struct withdrawn_share, count)};
    /* CROSS JOIN fixes SQLite's order, so that the cost goes by this attempt's size alone. */
    // clang-format off
    static const char sql[] =
        "WITH own AS (SELECT body ->> 'path' AS path, body ->> 'sha256' AS sha256 FROM artifacts"
        " WHERE attempt_id = $1),"
        " held AS (SELECT * FROM own UNION ALL SELECT own.path || '!/' || m.path, m.sha256"
        " FROM own CROSS JOIN containers c CROSS JOIN members m"
        " WHERE c.sha256 = own.sha256 AND m.container = c.id)"
        " SELECT r.run_id, min(held.path) AS example, count(*) AS count"
        " FROM held CROSS JOIN withdrawn w CROSS JOIN runs r"
        " WHERE w.sha256 = held.sha256 AND r.run_id = " RUN_OF("w.attempt_id")
        " AND w.attempt_id != $1"
        " AND r.project = (SELECT project FROM runs WHERE run_id = " RUN_OF("$1") ")"
        " GROUP BY r.run_id, r.seq ORDER BY count(*) DESC, r.seq DESC LIMIT 3";
    // clang-format on
    int64_t has_any = 0;
    *out = (struct withdrawn_shares){0};
    return sql_number(ledger, "SELECT 1 FROM withdrawn LIMIT 1", NO_VALUES, &has_any, err) &&
           (!has_any ||
            sql_structs(ledger, pool, sql, VALUES(attempt_id),
                        &(struct codec)CODEC(struct withdrawn_share, fields), out, err));
}
