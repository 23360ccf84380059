#include "store/ledger/members.h"

#include "base/text/path.h"
#include "base/text/text.h"
#include "store/ledger/sqlite/sql.h"

static const struct field member_fields[] = {FIELD(struct indexed_member, path),
                                             FIELD(struct indexed_member, sha256)};
const struct codec indexed_member_codec = CODEC(struct indexed_member, member_fields);

static bool insert_members(const struct ledger *ledger, const char *container,
                           const struct indexed_members *members, struct error *err)
{
    AUTO_STATEMENT *insert = NULL;
    if (!sql_prepare(ledger, "INSERT INTO members VALUES (?1, ?2, ?3, lower(?4))",
                     SQL_TEXTS(container), &insert, err)) {
        return false;
    }
    LIST_EACH(member, members) {
        AUTO_POOL pool = {0};
        const char *path = text_to_utf8(&pool, member->path ? member->path : "");
        if (sqlite3_bind_text(insert, 2, path, -1, SQLITE_TRANSIENT) != SQLITE_OK ||
            sqlite3_bind_text(insert, 3, member->sha256.hex, -1, SQLITE_STATIC) != SQLITE_OK ||
            sqlite3_bind_text(insert, 4, path_base(path), -1, SQLITE_TRANSIENT) != SQLITE_OK ||
            sqlite3_step(insert) != SQLITE_DONE || sqlite3_reset(insert) != SQLITE_OK) {
            return sql_error(ledger, err);
        }
    }
    return true;
}

/* Wider limits or a newer reader may find more in the same bytes, and the longer list is kept. */
static bool put_one(const struct ledger *ledger, const struct artifact_index *index,
                    struct error *err)
{
    AUTO_POOL pool = {0};
    const char *container = NULL;
    return sql_text(
               ledger, &pool,
               "INSERT INTO containers (sha256, count) VALUES (?1, ?2) ON CONFLICT (sha256)"
               " DO UPDATE SET count = excluded.count WHERE count < excluded.count RETURNING id",
               SQL_TEXTS(index->artifact.hex, pool_format(&pool, "%zu", index->members.count)),
               &container, err) &&
           (!container || (sql_change(ledger, "DELETE FROM members WHERE container = ?1",
                                      SQL_TEXTS(container), err) &&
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
                      index->extent == INDEX_WHOLE ? "DELETE FROM unindexed WHERE attempt_id = ?1"
                                                   : "REPLACE INTO unindexed VALUES (?1)",
                      SQL_TEXTS(attempt_id), err);
}

bool members_find_withdrawn(const struct ledger *ledger, struct pool *pool, const char *attempt_id,
                            struct withdrawn_shares *out, struct error *err)
{
    /* CROSS JOIN fixes the order, so that the cost goes by this attempt's size alone. */
    static const char sql[] =
        "WITH own AS (SELECT body ->> 'path' AS path, body ->> 'sha256' AS sha256 FROM artifacts"
        " WHERE attempt_id = ?1),"
        " held AS (SELECT * FROM own UNION ALL SELECT own.path || '!/' || m.path, m.sha256 FROM own"
        " CROSS JOIN containers c ON c.sha256 = own.sha256 CROSS JOIN members m ON m.container = "
        "c.id)"
        " SELECT r.run_id, min(held.path), count(*) FROM held"
        " CROSS JOIN withdrawn w ON w.sha256 = held.sha256"
        " CROSS JOIN runs r ON r.run_id = substr(w.attempt_id, 1, instr(w.attempt_id, '.') - 1)"
        " WHERE w.attempt_id != ?1 AND r.project = (SELECT project FROM runs"
        " WHERE run_id = substr(?1, 1, instr(?1, '.') - 1))"
        " GROUP BY r.run_id ORDER BY count(*) DESC, r.seq DESC LIMIT 3";
    AUTO_STATEMENT *rows = NULL;
    int64_t has_any = 0;
    *out = (struct withdrawn_shares){0};
    if (!sql_number(ledger, "SELECT 1 FROM withdrawn", &has_any, err) ||
        (has_any && !sql_prepare(ledger, sql, SQL_TEXTS(attempt_id), &rows, err))) {
        return false;
    }
    int status = SQLITE_DONE;
    while (has_any && (status = sqlite3_step(rows)) == SQLITE_ROW) {
        LIST_ADD(pool, out,
                 (struct withdrawn_share){pool_text(pool, sql_column(rows, 0)),
                                          pool_text(pool, sql_column(rows, 1)),
                                          sqlite3_column_int64(rows, 2)});
    }
    return status == SQLITE_DONE || sql_error(ledger, err);
}
