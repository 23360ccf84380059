#include "store/ledger/sqlite/sql.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

void sql_record_error(const struct ledger *ledger, struct error *err)
{
    int errnum = sqlite3_system_errno(ledger->db);
    int code = sqlite3_errcode(ledger->db);
    bool errno_helps = errnum != 0 && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN);
    error_record(err, ERROR_SYSTEM, "cannot use the ledger in %s: %s", ledger->path,
                 errno_helps ? strerror(errnum) : sqlite3_errmsg(ledger->db));
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR) {
        err->errnum = EBADMSG;
    }
}

bool sql_run(const struct ledger *ledger, const char *script, struct error *err)
{
    return sqlite3_exec(ledger->db, script, NULL, NULL, NULL) == SQLITE_OK ||
           sql_error(ledger, err);
}

bool sql_prepare(const struct ledger *ledger, const char *sql, const char *const *texts,
                 size_t text_count, sqlite3_stmt **out, struct error *err)
{
    int status = sqlite3_prepare_v2(ledger->db, sql, -1, out, NULL);
    for (size_t i = 0; status == SQLITE_OK && i < text_count; i++) {
        status = sqlite3_bind_text(*out, (int)i + 1, texts[i], -1, SQLITE_STATIC);
    }
    return status == SQLITE_OK || sql_error(ledger, err);
}

bool sql_text(const struct ledger *ledger, struct pool *pool, const char *sql,
              const char *const *texts, size_t text_count, const char **out, struct error *err)
{
    AUTO_STATEMENT *statement = NULL;
    if (!sql_prepare(ledger, sql, texts, text_count, &statement, err)) {
        return false;
    }
    int status = sqlite3_step(statement);
    if (status != SQLITE_ROW && status != SQLITE_DONE) {
        return sql_error(ledger, err);
    }
    *out = status == SQLITE_ROW ? pool_text(pool, sql_column(statement, 0)) : NULL;
    return true;
}

bool sql_number(const struct ledger *ledger, const char *sql, int64_t *out, struct error *err)
{
    AUTO_POOL pool = {0};
    const char *text = NULL;
    if (!sql_text(ledger, &pool, sql, NULL, 0, &text, err)) {
        return false;
    }
    *out = text ? strtoll(text, NULL, 10) : 0;
    return true;
}

bool sql_list(const struct ledger *ledger, struct pool *pool, const char *sql, struct texts *out,
              struct error *err)
{
    AUTO_STATEMENT *rows = NULL;
    if (!sql_prepare(ledger, sql, NULL, 0, &rows, err)) {
        return false;
    }
    int status = SQLITE_OK;
    while ((status = sqlite3_step(rows)) == SQLITE_ROW) {
        const char *text = sql_column(rows, 0);
        LIST_ADD(pool, out, pool_text(pool, text ? text : ""));
    }
    return status == SQLITE_DONE || sql_error(ledger, err);
}

bool sql_change(const struct ledger *ledger, const char *sql, const char *const *texts,
                size_t text_count, struct error *err)
{
    AUTO_STATEMENT *statement = NULL;
    return sql_prepare(ledger, sql, texts, text_count, &statement, err) &&
           (sqlite3_step(statement) == SQLITE_DONE || sql_error(ledger, err));
}

void sql_finalize(sqlite3_stmt **statement)
{
    sqlite3_finalize(*statement);
    *statement = NULL;
}

const char *sql_column(sqlite3_stmt *statement, int column)
{
    return (const char *)sqlite3_column_text(statement, column);
}

bool sql_lock(const struct ledger *ledger, struct error *err)
{
    return TEMP_FAILURE_RETRY(flock(ledger->lock_fd, LOCK_EX)) == 0 ||
           error_errno(err, "cannot lock the store %s", ledger->path);
}

void sql_unlock(const struct ledger *ledger)
{
    flock(ledger->lock_fd, LOCK_UN);
}
