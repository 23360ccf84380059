/* SQLite, as the rest of this folder uses it. Private to store/. */
#pragma once

#include "base/data/digest.h"
#include "base/data/list.h"
#include "store/store.h"

#include <sqlite3.h>

#define AUTO_STATEMENT CLEANUP(sql_finalize) sqlite3_stmt

/* Fills `err` from the connection's last failure. Its errnum is EBADMSG for a damaged ledger. */
void sql_record_error(const struct store *store, struct error *err);
#define sql_error(store, err) (sql_record_error(store, err), error_failed())

bool sql_run(const struct store *store, const char *script, struct error *err);
/* Binds `text_count` texts to ?1, ?2, ...; a NULL one is NULL. They are borrowed. */
bool sql_prepare(const struct store *store, const char *sql, const char *const *texts,
                 size_t text_count, sqlite3_stmt **out, struct error *err);
/* Runs a statement and copies its first row's first column; NULL if it has no row. */
bool sql_text(const struct store *store, struct pool *pool, const char *sql,
              const char *const *texts, size_t text_count, const char **out, struct error *err);
/* The same for a number; 0 if it has no row. */
bool sql_number(const struct store *store, const char *sql, int64_t *out, struct error *err);
/* Appends the first column of every row. */
bool sql_list(const struct store *store, struct pool *pool, const char *sql, struct texts *out,
              struct error *err);
/* Runs a statement that gives no rows. */
bool sql_change(const struct store *store, const char *sql, const char *const *texts,
                size_t text_count, struct error *err);
void sql_finalize(sqlite3_stmt **statement);
const char *sql_column(sqlite3_stmt *statement, int column);

/* The `texts, text_count` arguments from a list. */
#define SQL_TEXTS(...) (const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__}))

/* Writers queue on a file lock, so none of them ever meets a busy database. */
bool sql_lock(const struct store *store, struct error *err);
void sql_unlock(const struct store *store);

/* A record's hash, from that of the record before it. */
struct digest chain_link(const char *previous, const char *table, const char *attempt_id,
                         const char *body);

/* Creates the schema in a new database, and checks the version of an existing one. */
bool schema_prepare(const struct store *store, struct error *err);
/* Whether nothing was ever committed to the database. */
bool schema_is_blank(const struct store *store, bool *out, struct error *err);
/* Fails for the format of a newer Holdgate. */
bool schema_check_version(const struct store *store, struct error *err);
/* The names of the tables that hold chained records. */
bool schema_record_tables(const struct store *store, struct pool *pool, struct texts *out,
                          struct error *err);
/* A query for what the table `runs` must hold, given the records. */
extern const char schema_derived_runs[];
