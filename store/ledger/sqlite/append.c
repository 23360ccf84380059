/* Adding records to the chain. */
#include "store/ledger/lease.h"
#include "store/ledger/sqlite/sql.h"

#include <stdlib.h>

/* One table's share of a run, as an array. */
struct table {
    enum record_kind kind;
    const struct codec *codec;
    const void *records;
    size_t count;
};

struct appender {
    struct ledger *ledger;
    const char *attempt_id;
    struct digest head; /* the hash of the newest record */
};

static bool step_with(const struct ledger *ledger, sqlite3_stmt *statement, int position,
                      const char *text, struct error *err)
{
    bool ok = sqlite3_bind_text(statement, position, text, -1, SQLITE_TRANSIENT) == SQLITE_OK &&
              sqlite3_step(statement) == SQLITE_DONE && sqlite3_reset(statement) == SQLITE_OK;
    return ok || sql_error(ledger, err);
}

struct digest chain_link(const char *previous, const char *table, const char *attempt_id,
                         const char *body)
{
    struct hasher hasher = {0};
    hasher_add_text(&hasher, previous);
    hasher_add_text(&hasher, table);
    hasher_add_text(&hasher, attempt_id);
    hasher_add_text(&hasher, body);
    return hasher_finish(&hasher);
}

/* `runs` lists each run's newest attempt and state. The audit holds it against the records. */
static bool update_runs(const struct appender *appender, enum record_kind kind, const char *body,
                        struct error *err)
{
    static const char add_run[] =
        "REPLACE INTO runs VALUES (last_insert_rowid(), ?2 ->> 'run_id', ?1,"
        " coalesce(?2 ->> 'project', '" DEFAULT_PROJECT "'), ?2 ->> 'idempotency_key',"
        " ?2 ->> 'created_at', ?2 ->> 'actor', ?2 ->> '$.policy.name', ?2 ->> 'labels', NULL, "
        "NULL)";
    static const char set_state[] =
        "UPDATE runs SET state = ?2 ->> 'state', reason = ?2 ->> 'reason' WHERE attempt_id = ?1";
    const char *sql = kind == RECORD_REQUEST      ? add_run
                      : kind == RECORD_TRANSITION ? set_state
                                                  : NULL;
    return !sql || sql_change(appender->ledger, sql, SQL_TEXTS(appender->attempt_id, body), err);
}

static bool append_from(struct appender *appender, const struct table *table, size_t first,
                        struct error *err)
{
    AUTO_POOL pool = {0};
    AUTO_STATEMENT *link = NULL;
    AUTO_STATEMENT *insert = NULL;
    const struct ledger *ledger = appender->ledger;
    const char *insert_sql = pool_format(
        &pool, "INSERT INTO %s VALUES (last_insert_rowid(), ?1, ?2)", record_tables[table->kind]);
    bool ok = sql_prepare(ledger, "INSERT INTO chain (kind, hash) VALUES (?1, ?2)",
                          SQL_TEXTS(record_tables[table->kind]), &link, err) &&
              sql_prepare(ledger, insert_sql, SQL_TEXTS(appender->attempt_id), &insert, err);

    for (size_t i = first; ok && i < table->count; i++) {
        AUTO_POOL scratch = {0};
        const char *record = (const char *)table->records + i * table->codec->struct_size;
        const char *body = codec_dump(&scratch, table->codec, record);
        appender->head =
            chain_link(appender->head.hex, record_tables[table->kind], appender->attempt_id, body);
        ok = step_with(ledger, link, 2, appender->head.hex, err) &&
             step_with(ledger, insert, 2, body, err) &&
             update_runs(appender, table->kind, body, err);
    }
    return ok;
}

static size_t record_count(const struct run_version *version)
{
    size_t count = 0;
    for (size_t kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        count += version->count[kind];
    }
    return count;
}

static bool check_version(const struct ledger *ledger, const struct run *run, struct error *err)
{
    AUTO_POOL pool = {0};
    const char *attempt_id = run->request.attempt_id;
    const char *version = NULL;
    return sql_text(ledger, &pool, "SELECT version FROM attempts WHERE attempt_id = ?1",
                    SQL_TEXTS(attempt_id), &version, err) &&
           ((version ? strtoul(version, NULL, 10) : 0) == record_count(&run->stored) ||
            error_set(err, ERROR_CONFLICT, "attempt %s has changed since it was read", attempt_id));
}

static bool write_version(const struct ledger *ledger, const char *attempt_id,
                          const struct run_version *version, struct error *err)
{
    AUTO_POOL pool = {0};
    return sql_change(ledger,
                      "INSERT INTO attempts VALUES (?1, ?2, 0)"
                      " ON CONFLICT (attempt_id) DO UPDATE SET version = excluded.version",
                      SQL_TEXTS(attempt_id, pool_format(&pool, "%zu", record_count(version))), err);
}

static bool read_head(struct appender *appender, struct error *err)
{
    AUTO_POOL pool = {0};
    const char *head = NULL;
    return sql_text(appender->ledger, &pool, "SELECT hash FROM chain ORDER BY seq DESC LIMIT 1",
                    NULL, 0, &head, err) &&
           (!head || digest_parse(head, &appender->head) ||
            error_set(err, ERROR_SYSTEM, "the ledger in %s is damaged", appender->ledger->path));
}

bool ledger_append(struct ledger *ledger, const struct lease *lease, struct run *run,
                   struct error *err)
{
    const struct table tables[] = {
        {RECORD_REQUEST, &request_codec, &run->request, 1},
        {RECORD_APPROVAL, &approval_codec, &run->approval, run->approval.id != NULL},
        {RECORD_CREDENTIAL, &credential_event_codec, run->credentials.items,
         run->credentials.count},
        {RECORD_RECEIPT, &receipt_codec, &run->receipt, run->has_receipt},
        {RECORD_INTAKE, &intake_notes_codec, &run->intake, run->intake.taken_at != 0},
        {RECORD_ARTIFACT, &artifact_codec, run->artifacts.items, run->artifacts.count},
        {RECORD_ROUND, &round_codec, run->rounds.items, run->rounds.count},
        {RECORD_VERIFICATION, &verification_codec, run->verifications.items,
         run->verifications.count},
        {RECORD_OUTCOME, &outcome_codec, run->outcomes.items, run->outcomes.count},
        {RECORD_EXPIRY, &expiry_codec, &run->expiry, run->expiry.time != 0},
        {RECORD_TRANSITION, &transition_codec, run->history.items, run->history.count},
    };
    struct appender appender = {.ledger = ledger, .attempt_id = run->request.attempt_id};
    struct run_version version = run->stored;
    bool ok = (!lease || lease_check_fence(ledger, lease, err)) &&
              check_version(ledger, run, err) && run_check_transitions(run, err) &&
              read_head(&appender, err);
    for (const struct table *table = tables; ok && table < tables + COUNT_OF(tables); table++) {
        size_t *stored = &version.count[table->kind];
        ok = *stored >= table->count || append_from(&appender, table, *stored, err);
        *stored = MAX(*stored, table->count);
    }
    if (ok && run_state(run) == STATE_ROLLED_BACK) {
        ok = sql_change(ledger, ADD_WITHDRAWN " = ?1", SQL_TEXTS(appender.attempt_id), err);
    }
    if (!ok || !write_version(ledger, appender.attempt_id, &version, err)) {
        return false;
    }
    run->stored = version;
    return true;
}
