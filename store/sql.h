/* SQLite, as the rest of this folder uses it. Private to store/. */
#pragma once

#include "store/store.h"

#include <sqlite3.h>

#define AUTO_STATEMENT CLEANUP(sql_finalize) sqlite3_stmt

/* Fills `err` from the connection's last failure. */
void sql_record_error(const struct store *store, struct error *err);
#define sql_error(store, err) (sql_record_error(store, err), error_failed())

bool sql_run(const struct store *store, const char *script, struct error *err);
/* Binds `text_count` texts to ?1, ?2, ...; a NULL one is NULL. They are borrowed. */
bool sql_prepare(const struct store *store, const char *sql, const char *const *texts,
                 size_t text_count, sqlite3_stmt **out, struct error *err);
/* Runs a statement and copies its first row's first column; NULL if it has no row. */
bool sql_text(const struct store *store, struct pool *pool, const char *sql,
              const char *const *texts, size_t text_count, const char **out, struct error *err);
void sql_finalize(sqlite3_stmt **statement);
const char *sql_column(sqlite3_stmt *statement, int column);

/* The `texts, text_count` arguments from a list. */
#define SQL_TEXTS(...) (const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__}))

/* Writers queue on a file lock, so none of them ever meets a busy database. */
bool sql_lock(const struct store *store, struct error *err);
void sql_unlock(const struct store *store);

/* Creates the schema in a new database, and checks the version of an existing one. */
bool schema_prepare(const struct store *store, struct error *err);
