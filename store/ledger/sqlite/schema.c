#include "store/ledger/sqlite/database.h"

#include "store/records/request.h"

#include <inttypes.h>

#define APPLICATION_ID 1212957012 /* "HLGT" */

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

#define IDS_IN(table) "SELECT attempt_id FROM " table
#define ALSO(table) " UNION ALL " IDS_IN(table)

static const char format_1[] =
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

    /* The service's: see queue.h, tokens.h and events.h. */
    "CREATE TABLE queue (seq INTEGER PRIMARY KEY, attempt_id TEXT NOT NULL UNIQUE);"
    "CREATE TABLE tokens (sha256 TEXT NOT NULL UNIQUE, token TEXT NOT NULL);"
    "CREATE TABLE bookmarks (reader TEXT PRIMARY KEY, seq INTEGER NOT NULL) WITHOUT ROWID;";

/* It touches no record, so every head of the chain stays valid. */
static const char format_2[] =
    /* The code keeps `runs` and `capacity` up to date, as it must for any other database. */
    "DROP TRIGGER runs_follow_requests; DROP TRIGGER runs_follow_transitions;"
    "DROP TRIGGER sizes_add; DROP TRIGGER sizes_subtract;"

    /* `version` counts an attempt's records, and `fence` the leases that it has had since the first. */
    "CREATE TABLE attempts (attempt_id TEXT PRIMARY KEY, version INTEGER NOT NULL,"
    " fence INTEGER NOT NULL, bytes INTEGER NOT NULL) WITHOUT ROWID;"
    "INSERT INTO attempts SELECT attempt_id, count(*), 0, 0 FROM ("
    IDS_IN("requests") ALSO("transitions") ALSO("approvals") ALSO("receipts") ALSO("credentials")
    ALSO("intakes") ALSO("artifacts") ALSO("rounds") ALSO("verifications") ALSO("outcomes")
    ALSO("expiries") ") GROUP BY attempt_id;"

    /* See projects.h and queue.h. */
    "UPDATE attempts AS a SET bytes ="
    " (SELECT total(body ->> 'size') FROM artifacts WHERE attempt_id = a.attempt_id) +"
    " (SELECT total(value ->> 'size') FROM requests, json_each(body, '$.inputs')"
    "  WHERE attempt_id = a.attempt_id) +"
    " (SELECT total(body ->> '$.stdout_log.size') + total(body ->> '$.stderr_log.size') FROM receipts"
    "  WHERE attempt_id = a.attempt_id)"
    " WHERE attempt_id NOT IN (SELECT attempt_id FROM expiries);"
    "CREATE TABLE projects (name TEXT PRIMARY KEY, " PROJECT_COLUMNS ") WITHOUT ROWID;"
    "INSERT INTO projects (name, used_bytes) SELECT project, sum(bytes) FROM attempts a"
    " JOIN runs ON run_id = " RUN_OF("a.attempt_id") " GROUP BY project;"
    "ALTER TABLE queue RENAME TO old_queue;"
    "CREATE TABLE queue (seq INTEGER PRIMARY KEY, attempt_id TEXT NOT NULL UNIQUE, project TEXT, "
    QUEUE_COLUMNS ");" QUEUE_INDEXES
    "INSERT INTO queue (seq, attempt_id, project, is_job) SELECT q.seq, attempt_id,"
    " coalesce(body ->> 'project', '" DEFAULT_PROJECT "'), body ->> 'route' = 'local_run'"
    " FROM old_queue q JOIN requests USING (attempt_id);"
    "DROP TABLE old_queue;"

    PARENTS_TABLE(" TEXT") LIVE_LOGS_TABLE(" TEXT")
    "CREATE TABLE pending_releases (release TEXT PRIMARY KEY) WITHOUT ROWID;"
    "INSERT INTO pending_releases SELECT departure FROM departures;"
    "DROP TABLE departures;"

    /* See members.h. Until they are verified again, nobody knows what older runs hold. */
    "CREATE TABLE containers (id INTEGER PRIMARY KEY, sha256 TEXT NOT NULL UNIQUE,"
    " count INTEGER NOT NULL);"
    "CREATE TABLE members (container INTEGER NOT NULL, path TEXT NOT NULL, sha256 TEXT NOT NULL,"
    " name TEXT NOT NULL);"
    "CREATE INDEX members_by_container ON members (container);"
    "CREATE INDEX members_by_digest ON members (sha256);"
    "CREATE INDEX members_by_name ON members (name);"
    "CREATE INDEX artifacts_by_name ON artifacts (" ARTIFACT_NAME ");"
    "CREATE TABLE unindexed (attempt_id TEXT PRIMARY KEY) WITHOUT ROWID;"
    "INSERT INTO unindexed SELECT DISTINCT attempt_id FROM artifacts;"
    "CREATE TABLE withdrawn (sha256 TEXT, attempt_id TEXT, PRIMARY KEY (sha256, attempt_id))"
    " WITHOUT ROWID;"
    ADD_WITHDRAWN("IN (SELECT attempt_id FROM runs WHERE state = 'rolled_back')") ";";

/* Each leads from the format before it. A new ledger goes through them all. */
static const char *const migrations[STORE_FORMAT] = {format_1, format_2};
// clang-format on

bool schema_is_blank(const struct ledger *ledger, bool *out, struct error *err)
{
    int64_t version = 0;
    int64_t table_count = 0;
    bool ok =
        sql_number(ledger, "PRAGMA user_version", NO_VALUES, &version, err) &&
        sql_number(ledger, "SELECT count(*) FROM sqlite_schema", NO_VALUES, &table_count, err);
    *out = ok && version == 0 && table_count == 0;
    return ok;
}

bool schema_check_version(const struct ledger *ledger, struct error *err)
{
    int64_t version = 0;
    return sql_number(ledger, "PRAGMA user_version", NO_VALUES, &version, err) &&
           store_check_format(ledger->name, version, err);
}

/* One transaction, so a crash leaves the old format whole. */
static bool migrate(const struct ledger *ledger, int64_t from, int64_t to, struct error *err)
{
    AUTO_BUFFER script = {0};
    buffer_add_text(&script, "BEGIN IMMEDIATE;");
    for (int64_t version = from; version < to; version++) {
        buffer_add_text(&script, migrations[version]);
    }
    buffer_format(&script, "PRAGMA application_id = %d; PRAGMA user_version = %" PRId64 "; COMMIT",
                  APPLICATION_ID, to);
    return database_run(ledger, script.bytes, err);
}

/* An older Holdgate that had the ledger open would go on writing in its own way. */
static bool migrate_alone(const struct ledger *ledger, int64_t from, struct error *err)
{
    if (!database_run(
            ledger,
            "PRAGMA busy_timeout = 2000; PRAGMA locking_mode = EXCLUSIVE; BEGIN IMMEDIATE; COMMIT",
            err)) {
        return sqlite3_errcode(((const struct database *)ledger->session)->db) == SQLITE_BUSY &&
               error_set(err, ERROR_SYSTEM,
                         "the store %s needs upgrading, and an older Holdgate is using it: let its "
                         "commands end, and stop its service",
                         ledger->name);
    }
    /* The lock goes with the next read. */
    return migrate(ledger, from, STORE_FORMAT, err) &&
           database_run(ledger, "PRAGMA locking_mode = NORMAL; SELECT 1 FROM capacity", err);
}

bool schema_prepare(const struct ledger *ledger, struct error *err)
{
    bool is_blank = false;
    int64_t application = 0;
    int64_t version = 0;
    if (!schema_is_blank(ledger, &is_blank, err) ||
        !sql_number(ledger, "PRAGMA application_id", NO_VALUES, &application, err) ||
        !sql_number(ledger, "PRAGMA user_version", NO_VALUES, &version, err)) {
        return false;
    }
    if (is_blank) {
        return database_run(ledger, "PRAGMA journal_mode = WAL", err) &&
               migrate(ledger, 0, STORE_FORMAT, err);
    }
    if (application != APPLICATION_ID || version < 1) {
        return error_set(err, ERROR_SYSTEM, "%s/ledger.db is not a Holdgate ledger", ledger->name);
    }
    return version < STORE_FORMAT ? migrate_alone(ledger, version, err)
                                  : schema_check_version(ledger, err);
}

bool schema_imitate(const struct ledger *ledger, const struct ledger *like, struct error *err)
{
    int64_t version = 0;
    return sql_number(like, "PRAGMA user_version", NO_VALUES, &version, err) &&
           migrate(ledger, 0, version >= 1 && version < STORE_FORMAT ? version : STORE_FORMAT, err);
}
