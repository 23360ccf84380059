#include "store/sql.h"

#include <stdlib.h>

#define FORMAT_VERSION 1
#define APPLICATION_ID 1212957012 /* "HLGT" */
#define STRINGIFY(value) #value
#define AS_TEXT(macro) STRINGIFY(macro)

// clang-format off
#define APPEND_ONLY(table) \
    "CREATE TRIGGER " table "_no_update BEFORE UPDATE ON " table \
    " BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;" \
    "CREATE TRIGGER " table "_no_delete BEFORE DELETE ON " table \
    " BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;"

/* A record is its JSON body. Anything else that a query needs is an index over that body. */
#define RECORD_TABLE(table) \
    "CREATE TABLE " table " (seq INTEGER PRIMARY KEY, attempt_id TEXT NOT NULL, body TEXT NOT NULL);" \
    "CREATE INDEX " table "_by_attempt ON " table " (attempt_id);" \
    APPEND_ONLY(table)

static const char schema[] =
    "BEGIN IMMEDIATE;"
    RECORD_TABLE("requests")
    RECORD_TABLE("transitions")
    RECORD_TABLE("approvals")
    RECORD_TABLE("receipts")
    RECORD_TABLE("credentials")
    RECORD_TABLE("intakes")
    RECORD_TABLE("artifacts")
    RECORD_TABLE("rounds")
    RECORD_TABLE("verifications")
    RECORD_TABLE("outcomes")
    "CREATE INDEX artifacts_by_digest ON artifacts (body ->> 'sha256');"

    /* Numbers every record, and hashes it together with all before it. */
    "CREATE TABLE chain (seq INTEGER PRIMARY KEY, kind TEXT NOT NULL, hash TEXT NOT NULL);"
    APPEND_ONLY("chain")

    /* Derived from the records, for look-ups: each run's newest attempt and state. */
    "CREATE TABLE runs (seq INTEGER PRIMARY KEY, run_id TEXT NOT NULL UNIQUE,"
    " attempt_id TEXT NOT NULL UNIQUE, project TEXT, idempotency_key TEXT,"
    " created_at TEXT NOT NULL, actor TEXT, policy TEXT, labels TEXT, state TEXT, reason TEXT);"
    "CREATE INDEX runs_by_state ON runs (state);"
    "CREATE INDEX runs_by_key ON runs (idempotency_key) WHERE idempotency_key IS NOT NULL;"
    "CREATE TRIGGER runs_follow_requests AFTER INSERT ON requests BEGIN"
    " REPLACE INTO runs VALUES (new.seq, new.body ->> 'run_id', new.attempt_id,"
    " new.body ->> 'project', new.body ->> 'idempotency_key', new.body ->> 'created_at',"
    " new.body ->> 'actor', new.body ->> '$.policy.name', new.body ->> 'labels', NULL, NULL); END;"
    "CREATE TRIGGER runs_follow_transitions AFTER INSERT ON transitions BEGIN"
    " UPDATE runs SET state = new.body ->> 'state', reason = new.body ->> 'reason'"
    " WHERE attempt_id = new.attempt_id; END;"

    "PRAGMA application_id = " AS_TEXT(APPLICATION_ID) ";"
    "PRAGMA user_version = " AS_TEXT(FORMAT_VERSION) ";"
    "COMMIT;";
// clang-format on

static bool read_number(const struct store *store, const char *sql, long *out, struct error *err)
{
    AUTO_POOL pool = {0};
    const char *text = NULL;
    if (!sql_text(store, &pool, sql, NULL, 0, &text, err)) {
        return false;
    }
    *out = text ? strtol(text, NULL, 10) : 0;
    return true;
}

bool schema_prepare(const struct store *store, struct error *err)
{
    long version = 0;
    long application = 0;
    long table_count = 0;
    if (!read_number(store, "PRAGMA user_version", &version, err) ||
        !read_number(store, "PRAGMA application_id", &application, err) ||
        !read_number(store, "SELECT count(*) FROM sqlite_schema", &table_count, err)) {
        return false;
    }
    if (version == 0 && table_count == 0) {
        return sql_run(store, "PRAGMA journal_mode = WAL", err) && sql_run(store, schema, err);
    }
    if (application != APPLICATION_ID) {
        return error_set(err, ERROR_SYSTEM, "%s/ledger.db is not a Holdgate ledger", store->path);
    }
    if (version > FORMAT_VERSION) {
        error_record(err, ERROR_SYSTEM, "the store %s has format %ld, and this Holdgate reads %d",
                     store->path, version, FORMAT_VERSION);
        return error_advise(err, "upgrade Holdgate");
    }
    return true;
}
