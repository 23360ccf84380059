/* SQLite, as the rest of this folder uses it. Private to store/. */
#pragma once

#include "base/data/digest.h"
#include "base/data/list.h"
#include "store/ledger/ledger.h"

#include <sqlite3.h>

struct ledger {
    const char *path; /* of the store's folder */
    int dir_fd;
    int lock_fd;
    sqlite3 *db;              /* NULL for a store that is only inspected, and has no ledger */
    sqlite3_stmt *size_query; /* prepared once, since intake asks it of every file */
};

#define AUTO_STATEMENT CLEANUP(sql_finalize) sqlite3_stmt

/* Fills `err` from the connection's last failure. Its errnum is EBADMSG for a damaged ledger. */
void sql_record_error(const struct ledger *ledger, struct error *err);
#define sql_error(ledger, err) (sql_record_error(ledger, err), error_failed())

bool sql_run(const struct ledger *ledger, const char *script, struct error *err);
/* Binds `text_count` texts to ?1, ?2, ...; a NULL one is NULL. They are borrowed. */
bool sql_prepare(const struct ledger *ledger, const char *sql, const char *const *texts,
                 size_t text_count, sqlite3_stmt **out, struct error *err);
/* Runs a statement and copies its first row's first column; NULL if it has no row. */
bool sql_text(const struct ledger *ledger, struct pool *pool, const char *sql,
              const char *const *texts, size_t text_count, const char **out, struct error *err);
/* The same for a number; 0 if it has no row. */
bool sql_number(const struct ledger *ledger, const char *sql, int64_t *out, struct error *err);
/* Appends the first column of every row. */
bool sql_list(const struct ledger *ledger, struct pool *pool, const char *sql, struct texts *out,
              struct error *err);
/* Runs a statement that gives no rows. */
bool sql_change(const struct ledger *ledger, const char *sql, const char *const *texts,
                size_t text_count, struct error *err);
void sql_finalize(sqlite3_stmt **statement);
const char *sql_column(sqlite3_stmt *statement, int column);

/* The `texts, text_count` arguments from a list. */
#define SQL_TEXTS(...) (const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__}))

/* Writers queue on a file lock, so none of them ever meets a busy database. */
bool sql_lock(const struct ledger *ledger, struct error *err);
void sql_unlock(const struct ledger *ledger);

/* Fails with ERROR_CONFLICT if somebody has been given the attempt since. */
bool lease_check_fence(const struct ledger *ledger, const struct lease *lease, struct error *err);

/* An artifact's base name, as its index has it. */
#define ARTIFACT_NAME                                                 \
    "lower(substr(body ->> 'path', 1 + length(rtrim(body ->> 'path'," \
    " replace(body ->> 'path', '/', '')))))"
/* Lists the artifacts of the attempts that a condition on them picks. */
#define ADD_WITHDRAWN                                                                     \
    "INSERT OR IGNORE INTO withdrawn SELECT body ->> 'sha256', attempt_id FROM artifacts" \
    " WHERE body ->> 'size' > 0 AND body ->> 'sha256' NOT NULL AND attempt_id"

extern const char *const record_tables[RECORD_KIND_COUNT];

/* A record's hash, from that of the record before it. */
struct digest chain_link(const char *previous, const char *table, const char *attempt_id,
                         const char *body);

/* Brings a new or older database up to the current format. */
bool schema_prepare(const struct ledger *ledger, struct error *err);
/* Gives an empty database the schema of the format that `like` has. */
bool schema_imitate(const struct ledger *ledger, const struct ledger *like, struct error *err);
/* Whether nothing was ever committed to the database. */
bool schema_is_blank(const struct ledger *ledger, bool *out, struct error *err);
/* Fails for the format of a newer Holdgate. */
bool schema_check_version(const struct ledger *ledger, struct error *err);
/* The names of the tables that hold chained records. */
bool schema_record_tables(const struct ledger *ledger, struct pool *pool, struct texts *out,
                          struct error *err);
/* A query for what the table `runs` must hold, given the records. */
extern const char schema_derived_runs[];
