#include "store/ledger/integrity.h"

#include "base/text/text.h"
#include "store/ledger/sqlite/sql.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

struct integrity_check {
    const struct ledger *ledger;
    struct pool *pool;
    struct integrity *result;
    struct error *err;
    struct texts tables;
    bool has_known_head;
};

#define ADD_FAULT(self, ...) \
    LIST_ADD((self)->pool, &(self)->result->faults, pool_format((self)->pool, __VA_ARGS__))

/* Each row of the query is a fault. */
static bool add_faults(struct integrity_check *self, const char *sql)
{
    return sql_list(self->ledger, self->pool, sql, &self->result->faults, self->err);
}

/* Look-ups go through SQLite's indexes, so a damaged one could hide a record that is intact. */
static bool check_file(struct integrity_check *self)
{
    return add_faults(self, "SELECT 'the ledger''s file is damaged: ' || integrity_check"
                            " FROM pragma_integrity_check WHERE integrity_check != 'ok'");
}

/* Each line is a name, a newline, and a definition. */
static bool describe_schema(struct integrity_check *self, const struct ledger *ledger,
                            struct texts *out)
{
    return sql_list(ledger, self->pool,
                    "SELECT type || ' ' || name || char(10) || sql FROM sqlite_schema"
                    " WHERE sql IS NOT NULL AND NOT (type = 'table' AND name GLOB 'sqlite_stat?')"
                    " UNION ALL SELECT 'format' || char(10) || application_id || ' ' ||"
                    " user_version FROM pragma_application_id, pragma_user_version",
                    out, self->err);
}

static void add_differences(struct integrity_check *self, const struct texts *these,
                            const struct texts *those, const char *problem)
{
    LIST_EACH(line, these) {
        if (!texts_have(those, *line)) {
            ADD_FAULT(self, "the ledger's %.*s %s", (int)strcspn(*line, "\n"), *line, problem);
        }
    }
}

static bool check_schema(struct integrity_check *self)
{
    struct ledger model = {.path = "memory"};
    struct texts wanted = {0};
    struct texts found = {0};
    bool ok = (sqlite3_open(":memory:", &model.db) == SQLITE_OK || sql_error(&model, self->err)) &&
              schema_imitate(&model, self->ledger, self->err) &&
              describe_schema(self, &model, &wanted) &&
              schema_record_tables(&model, self->pool, &self->tables, self->err) &&
              describe_schema(self, self->ledger, &found);
    sqlite3_close(model.db);
    if (ok) {
        add_differences(self, &wanted, &found, "is missing or changed");
        add_differences(self, &found, &wanted, "is not one that Holdgate made");
    }
    return ok;
}

/* NULL unless it is text with no NUL. Anything else could hash alike and be read otherwise. */
static const char *plain_text(sqlite3_stmt *row, int column)
{
    if (sqlite3_column_type(row, column) != SQLITE_TEXT) {
        return NULL;
    }
    const char *text = sql_column(row, column);
    return text && strlen(text) == (size_t)sqlite3_column_bytes(row, column) ? text : NULL;
}

enum {
    LINK_SEQ,
    LINK_HASH,
    LINK_PREVIOUS,
    LINK_IS_FOUND,
    LINK_ATTEMPT,
    LINK_BODY
};

static void check_link(struct integrity_check *self, const char *table, sqlite3_stmt *link)
{
    int64_t seq = sqlite3_column_int64(link, LINK_SEQ);
    const char *attempt_id = plain_text(link, LINK_ATTEMPT);
    const char *body = plain_text(link, LINK_BODY);
    struct digest hash = chain_link(plain_text(link, LINK_PREVIOUS), table, attempt_id, body);
    if (!sqlite3_column_int(link, LINK_IS_FOUND)) {
        ADD_FAULT(self, "record %" PRId64 " is missing from the %s", seq, table);
    } else if (!attempt_id || !body || !text_equal(hash.hex, plain_text(link, LINK_HASH))) {
        ADD_FAULT(self, "record %" PRId64 ", one of the %s of %s, does not match the chain", seq,
                  table, attempt_id ? attempt_id : "no attempt");
    } else if (digest_equal(&hash, &self->result->known_head)) {
        self->has_known_head = true;
    }
}

/* Each link is checked against the stored hash before it, so one fault does not spoil the rest. */
static bool check_links(struct integrity_check *self, const char *table)
{
    AUTO_STATEMENT *links = NULL;
    const char *sql =
        pool_format(self->pool,
                    "SELECT c.seq, c.hash, p.hash, r.seq IS NOT NULL, r.attempt_id, r.body"
                    " FROM chain c LEFT JOIN chain p ON p.seq = c.seq - 1"
                    " LEFT JOIN %s r ON r.seq = c.seq WHERE c.kind = ?1",
                    table);
    if (!sql_prepare(self->ledger, sql, SQL_TEXTS(table), &links, self->err)) {
        return false;
    }
    int status = SQLITE_OK;
    while ((status = sqlite3_step(links)) == SQLITE_ROW) {
        check_link(self, table, links);
    }
    return status == SQLITE_DONE || sql_error(self->ledger, self->err);
}

static bool check_table(struct integrity_check *self, const char *table)
{
    return check_links(self, table) &&
           add_faults(self, pool_format(self->pool,
                                        "SELECT format('record %%d, one of the %s of %%s, is not"
                                        " in the chain', r.seq, attempt_id) FROM %s r LEFT JOIN"
                                        " chain c ON c.seq = r.seq WHERE c.kind IS NOT '%s'",
                                        table, table, table));
}

static bool check_chain(struct integrity_check *self)
{
    const char *head = NULL;
    const char *strangers =
        pool_format(self->pool,
                    "SELECT format('link %%d of the chain is of no known kind', seq) FROM chain"
                    " WHERE kind NOT IN ('%s')",
                    texts_join(self->pool, &self->tables, "', '"));
    bool ok =
        sql_number(self->ledger, "SELECT count(*) FROM chain", &self->result->records, self->err) &&
        sql_text(self->ledger, self->pool, "SELECT hash FROM chain ORDER BY seq DESC LIMIT 1", NULL,
                 0, &head, self->err) &&
        add_faults(self, strangers) &&
        add_faults(self, "SELECT format('the chain has a gap before record %d', seq) FROM chain c"
                         " WHERE seq != 1 AND seq - 1 NOT IN (SELECT seq FROM chain)");
    if (head) {
        digest_parse(head, &self->result->head);
    }
    LIST_EACH(table, &self->tables) {
        ok = ok && check_table(self, *table);
    }
    return ok;
}

static bool check_index(struct integrity_check *self)
{
    return add_faults(
        self, pool_format(self->pool,
                          "WITH derived AS (SELECT * FROM runs WHERE 0 UNION ALL %s)"
                          " SELECT format('the list of runs is wrong about %%s', run_id) FROM"
                          " (SELECT run_id FROM (SELECT * FROM runs EXCEPT SELECT * FROM derived)"
                          " UNION"
                          " SELECT run_id FROM (SELECT * FROM derived EXCEPT SELECT * FROM runs))",
                          schema_derived_runs));
}

/* A store that is being made cannot switch to its log while anybody else is reading it. */
static bool look_for_records(const struct integrity_check *self, bool *out_is_blank)
{
    struct error has_no_lock_file;
    sql_lock(self->ledger, &has_no_lock_file);
    bool ok = schema_is_blank(self->ledger, out_is_blank, self->err);
    sql_unlock(self->ledger);
    return ok;
}

static bool check_snapshot(struct integrity_check *self)
{
    bool is_blank = false;
    if (!look_for_records(self, &is_blank) || is_blank) {
        return is_blank;
    }
    self->result->is_readable = sql_run(self->ledger, "BEGIN", self->err) &&
                                schema_check_version(self->ledger, self->err) &&
                                check_schema(self) && check_chain(self) && check_file(self) &&
                                check_index(self);
    sqlite3_exec(self->ledger->db, "ROLLBACK", NULL, NULL, NULL);
    return self->result->is_readable;
}

bool integrity_check(const struct ledger *ledger, struct pool *pool, struct integrity *integrity,
                     struct error *err)
{
    struct integrity_check self = {ledger, pool, integrity, err};
    if (ledger->db && !check_snapshot(&self)) {
        if (err->errnum != EBADMSG) {
            return false;
        }
        ADD_FAULT(&self, "%s", err->message);
    }
    if (digest_is_set(&integrity->known_head) && !self.has_known_head) {
        ADD_FAULT(&self, "the head %s is not in the chain", integrity->known_head.hex);
    }
    return true;
}
