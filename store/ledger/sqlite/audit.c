/* What an audit checks of SQLite itself: the schema and the file. */
#include "store/ledger/sqlite/database.h"

#include <string.h>

/* Each line is a name, a newline, and a definition. */
static bool describe_schema(const struct ledger *ledger, struct pool *pool, struct texts *out,
                            struct error *err)
{
    return sql_list(ledger, pool,
                    "SELECT type || ' ' || name || char(10) || sql FROM sqlite_schema"
                    " WHERE sql IS NOT NULL AND NOT (type = 'table' AND name GLOB 'sqlite_stat?')"
                    " UNION ALL SELECT 'format' || char(10) || application_id || ' ' ||"
                    " user_version FROM pragma_application_id, pragma_user_version",
                    NO_VALUES, out, err);
}

static void add_differences(struct pool *pool, const struct texts *these, const struct texts *those,
                            const char *problem, struct texts *faults)
{
    LIST_EACH(line, these) {
        if (!texts_have(those, *line)) {
            LIST_ADD(pool, faults,
                     pool_format(pool, "the ledger's %.*s %s", (int)strcspn(*line, "\n"), *line,
                                 problem));
        }
    }
}

static bool check_schema(const struct ledger *ledger, struct pool *pool, struct texts *faults,
                         struct error *err)
{
    CLEANUP(database_disconnect) struct database in_memory = {0};
    struct ledger model = {ledger->driver, &in_memory, "memory"};
    struct texts wanted = {0};
    struct texts found = {0};
    if (!database_connect(&model, ":memory:", err) || !schema_imitate(&model, ledger, err) ||
        !describe_schema(&model, pool, &wanted, err) ||
        !describe_schema(ledger, pool, &found, err)) {
        return false;
    }
    add_differences(pool, &wanted, &found, "is missing or changed", faults);
    add_differences(pool, &found, &wanted, "is not one that Holdgate made", faults);
    return true;
}

/* A store that is being made cannot switch to its log while anybody else is reading it. */
static bool look_for_records(const struct ledger *ledger, bool *out_is_blank, struct error *err)
{
    struct error has_no_lock_file;
    database_lock(ledger, &has_no_lock_file);
    bool ok = schema_is_blank(ledger, out_is_blank, err);
    database_unlock(ledger);
    return ok;
}

bool database_begin_audit(const struct ledger *ledger, struct pool *pool,
                          struct integrity *integrity, struct error *err)
{
    const struct database *self = ledger->session;
    bool is_blank = !self->db;
    if (is_blank || !look_for_records(ledger, &is_blank, err) || is_blank) {
        return is_blank;
    }
    integrity->is_readable = database_run(ledger, LARGE_CACHE "; BEGIN", err);
    return integrity->is_readable && schema_check_version(ledger, err) &&
           check_schema(ledger, pool, &integrity->faults, err);
}

/* Look-ups go through SQLite's indexes, so a damaged one could hide a record that is intact. */
bool database_end_audit(const struct ledger *ledger, bool ok, struct pool *pool,
                        struct integrity *integrity, struct error *err)
{
    ok = ok && sql_list(ledger, pool,
                        "SELECT 'the ledger''s file is damaged: ' || integrity_check"
                        " FROM pragma_integrity_check WHERE integrity_check != 'ok'",
                        NO_VALUES, &integrity->faults, err);
    database_run(ledger, "ROLLBACK; " USUAL_CACHE, &(struct error){0});
    return ok;
}
