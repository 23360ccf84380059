#include "store/ledger/sqlite/sql.h"

#include "store/records/request.h"

#include <inttypes.h>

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
    RECORD_TABLE("expiries")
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
    " coalesce(new.body ->> 'project', '" DEFAULT_PROJECT "'),"
    " new.body ->> 'idempotency_key', new.body ->> 'created_at',"
    " new.body ->> 'actor', new.body ->> '$.policy.name', new.body ->> 'labels', NULL, NULL); END;"
    "CREATE TRIGGER runs_follow_transitions AFTER INSERT ON transitions BEGIN"
    " UPDATE runs SET state = new.body ->> 'state', reason = new.body ->> 'reason'"
    " WHERE attempt_id = new.attempt_id; END;"

    /* Housekeeping, outside the chain: see capacity.h, pending_releases.h and cache.h. */
    "CREATE TABLE capacity (blob_bytes INTEGER NOT NULL, max_bytes INTEGER NOT NULL);"
    "INSERT INTO capacity VALUES (0, 0);"
    "CREATE TABLE sizes (sha256 TEXT PRIMARY KEY, bytes INTEGER NOT NULL) WITHOUT ROWID;"
    "CREATE TRIGGER sizes_add AFTER INSERT ON sizes BEGIN"
    " UPDATE capacity SET blob_bytes = blob_bytes + new.bytes; END;"
    "CREATE TRIGGER sizes_subtract AFTER DELETE ON sizes BEGIN"
    " UPDATE capacity SET blob_bytes = blob_bytes - old.bytes; END;"
    "CREATE TABLE departures (departure TEXT PRIMARY KEY) WITHOUT ROWID;"

    "CREATE TABLE cache (key TEXT PRIMARY KEY, value TEXT NOT NULL, time INTEGER NOT NULL) WITHOUT ROWID;"

    /* The service's: see serving/. */
    "CREATE TABLE queue (seq INTEGER PRIMARY KEY, attempt_id TEXT NOT NULL UNIQUE);"
    "CREATE TABLE tokens (sha256 TEXT NOT NULL UNIQUE, token TEXT NOT NULL);"
    "CREATE TABLE bookmarks (reader TEXT PRIMARY KEY, seq INTEGER NOT NULL) WITHOUT ROWID;"

    "PRAGMA application_id = " AS_TEXT(APPLICATION_ID) ";"
    "PRAGMA user_version = " AS_TEXT(FORMAT_VERSION) ";"
    "COMMIT;";

const char schema_derived_runs[] =
    "SELECT r.seq, r.body ->> 'run_id', r.attempt_id,"
    " coalesce(r.body ->> 'project', '" DEFAULT_PROJECT "'),"
    " r.body ->> 'idempotency_key', r.body ->> 'created_at', r.body ->> 'actor',"
    " r.body ->> '$.policy.name', r.body ->> 'labels', t.body ->> 'state', t.body ->> 'reason'"
    " FROM requests r LEFT JOIN transitions t"
    " ON t.seq = (SELECT max(seq) FROM transitions WHERE attempt_id = r.attempt_id)"
    " WHERE r.seq IN (SELECT max(seq) FROM requests GROUP BY body ->> 'run_id')";
// clang-format on

bool schema_record_tables(const struct store *store, struct pool *pool, struct texts *out,
                          struct error *err)
{
    return sql_list(store, pool,
                    "SELECT name FROM sqlite_schema WHERE type = 'table'"
                    " AND sql LIKE '%, body TEXT%' AND name NOT GLOB '*[^a-z_]*'",
                    out, err);
}

bool schema_is_blank(const struct store *store, bool *out, struct error *err)
{
    int64_t version = 0;
    int64_t table_count = 0;
    bool ok = sql_number(store, "PRAGMA user_version", &version, err) &&
              sql_number(store, "SELECT count(*) FROM sqlite_schema", &table_count, err);
    *out = ok && version == 0 && table_count == 0;
    return ok;
}

bool schema_check_version(const struct store *store, struct error *err)
{
    int64_t version = 0;
    if (!sql_number(store, "PRAGMA user_version", &version, err)) {
        return false;
    }
    if (version > FORMAT_VERSION) {
        error_record(err, ERROR_SYSTEM,
                     "the store %s has format %" PRId64 ", and this Holdgate reads %d", store->path,
                     version, FORMAT_VERSION);
        return error_advise(err, "upgrade Holdgate");
    }
    return true;
}

bool schema_prepare(const struct store *store, struct error *err)
{
    bool is_blank = false;
    int64_t application = 0;
    if (!schema_is_blank(store, &is_blank, err) ||
        !sql_number(store, "PRAGMA application_id", &application, err)) {
        return false;
    }
    if (is_blank) {
        return sql_run(store, "PRAGMA journal_mode = WAL", err) && sql_run(store, schema, err);
    }
    if (application != APPLICATION_ID) {
        return error_set(err, ERROR_SYSTEM, "%s/ledger.db is not a Holdgate ledger", store->path);
    }
    return schema_check_version(store, err);
}
