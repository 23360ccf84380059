/* Running statements on SQLite. */
#include "base/os/clock.h"
#include "store/ledger/sqlite/database.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool fail(const struct ledger *ledger, struct error *err)
{
    sqlite3 *db = ((const struct database *)ledger->session)->db;
    int errnum = sqlite3_system_errno(db);
    int code = sqlite3_errcode(db);
    bool errno_helps = errnum != 0 && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN);
    error_record(err, ERROR_SYSTEM, "cannot use the ledger in %s: %s", ledger->name,
                 errno_helps ? strerror(errnum) : sqlite3_errmsg(db));
    bool is_damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR;
    err->errnum = is_damaged ? EBADMSG : code == SQLITE_FULL ? ENOSPC : errno_helps ? errnum : 0;
    return false;
}

static void now_ms(sqlite3_context *call, UNUSED int count, UNUSED sqlite3_value **values)
{
    sqlite3_result_int64(call, clock_now_ms());
}

static void is_leased(sqlite3_context *call, UNUSED int count, sqlite3_value **values)
{
    const char *name = (const char *)sqlite3_value_text(values[0]);
    sqlite3_result_int(call, name && file_lease_is_held(sqlite3_user_data(call), name));
}

static void ledger_bytes(sqlite3_context *call, UNUSED int count, UNUSED sqlite3_value **values)
{
    int64_t bytes = 0;
    sql_number(sqlite3_user_data(call),
               "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size", NO_VALUES,
               &bytes, &(struct error){0});
    sqlite3_result_int64(call, bytes);
}

bool database_connect(const struct ledger *ledger, const char *path, struct error *err)
{
    struct database *self = ledger->session;
    if (sqlite3_open_v2(path, &self->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_FULLMUTEX, NULL) !=
        SQLITE_OK) {
        return fail(ledger, err);
    }
    sqlite3_create_function(self->db, "now_ms", 0, SQLITE_UTF8, NULL, now_ms, NULL, NULL);
    sqlite3_create_function(self->db, "is_leased", 1, SQLITE_UTF8, self, is_leased, NULL, NULL);
    sqlite3_create_function(self->db, "ledger_bytes", 0, SQLITE_UTF8, (void *)ledger, ledger_bytes,
                            NULL, NULL);
    return true;
}

void database_disconnect(struct database *database)
{
    for (sqlite3_stmt *statement;
         database->db && (statement = sqlite3_next_stmt(database->db, NULL));) {
        sqlite3_finalize(statement);
    }
    sqlite3_close(database->db);
    pool_free(&database->pool);
}

bool database_run(const struct ledger *ledger, const char *script, struct error *err)
{
    const struct database *self = ledger->session;
    return sqlite3_exec(self->db, script, NULL, NULL, NULL) == SQLITE_OK || fail(ledger, err);
}

/* To SQLite, $2 is a name like any other, and gets the next free place. */
static bool bind(sqlite3_stmt *statement, struct texts values)
{
    int status = SQLITE_OK;
    for (int i = sqlite3_bind_parameter_count(statement); status == SQLITE_OK && i > 0; i--) {
        size_t number = strtoul(sqlite3_bind_parameter_name(statement, i) + 1, NULL, 10);
        status = sqlite3_bind_text(statement, i, values.items[number - 1], -1, SQLITE_STATIC);
    }
    return status == SQLITE_OK;
}

/* A blob, or text with a NUL, could hash like a record and be read as something else. */
static const char *plain_text(sqlite3_stmt *row, int column)
{
    if (sqlite3_column_type(row, column) == SQLITE_BLOB) {
        return NULL;
    }
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text && strlen(text) == (size_t)sqlite3_column_bytes(row, column) ? text : NULL;
}

static bool step_through(const struct ledger *ledger, sqlite3_stmt *statement, sql_row_fn *take,
                         void *context, struct error *err)
{
    int status = SQLITE_OK;
    while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
        const char *names[MOST_COLUMNS];
        const char *values[MOST_COLUMNS];
        int count = MIN(sqlite3_column_count(statement), MOST_COLUMNS);
        for (int i = 0; i < count; i++) {
            names[i] = sqlite3_column_name(statement, i);
            values[i] = plain_text(statement, i);
        }
        if (take && !take(context, &(struct sql_row){(size_t)count, names, values}, err)) {
            return false;
        }
    }
    return status == SQLITE_DONE || fail(ledger, err);
}

bool database_query(const struct ledger *ledger, const char *sql, struct texts values,
                    sql_row_fn *take, void *context, struct error *err)
{
    struct database *self = ledger->session;
    sqlite3_mutex_enter(sqlite3_db_mutex(self->db)); /* intake's threads share a connection */
    sqlite3_stmt *statement = map_get(&self->prepared, sql);
    bool is_kept = statement != NULL;
    if (!is_kept && sqlite3_prepare_v2(self->db, sql, -1, &statement, NULL) == SQLITE_OK &&
        self->prepared.count < MOST_PREPARED) {
        map_put(&self->pool, &self->prepared, pool_text(&self->pool, sql), statement);
        is_kept = true;
    }
    bool ok = statement && bind(statement, values)
                  ? step_through(ledger, statement, take, context, err)
                  : fail(ledger, err);
    (is_kept ? sqlite3_reset : sqlite3_finalize)(statement);
    sqlite3_mutex_leave(sqlite3_db_mutex(self->db));
    return ok;
}
