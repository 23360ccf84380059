#include "store/ledger/ledger.h"

#include "base/text/text.h"
#include "store/ledger/sqlite/sql.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *const record_tables[] = {
    [RECORD_REQUEST] = "requests",       [RECORD_APPROVAL] = "approvals",
    [RECORD_CREDENTIAL] = "credentials", [RECORD_RECEIPT] = "receipts",
    [RECORD_INTAKE] = "intakes",         [RECORD_ARTIFACT] = "artifacts",
    [RECORD_ROUND] = "rounds",           [RECORD_VERIFICATION] = "verifications",
    [RECORD_OUTCOME] = "outcomes",       [RECORD_EXPIRY] = "expiries",
    [RECORD_TRANSITION] = "transitions",
};

bool ledger_begin(struct ledger *ledger, struct error *err)
{
    if (!sql_lock(ledger, err)) {
        return false;
    }
    return sql_run(ledger, "BEGIN IMMEDIATE", err) || ledger_end(ledger, false, err);
}

bool ledger_end(struct ledger *ledger, bool ok, struct error *err)
{
    ok = ok && sql_run(ledger, "COMMIT", err);
    if (!ok) {
        sqlite3_exec(ledger->db, "ROLLBACK", NULL, NULL, NULL);
    }
    sql_unlock(ledger);
    return ok;
}

struct reader {
    struct ledger *ledger;
    struct pool *pool;
    const char *attempt_id;
    struct run_version *version;
    struct error *err;
    bool failed; /* once set, further reads do nothing */
};

static bool read_rows(struct reader *reader, const char *table, const struct codec *codec,
                      struct buffer *out)
{
    AUTO_POOL scratch = {0};
    AUTO_STATEMENT *rows = NULL;
    const char *sql =
        pool_format(&scratch, "SELECT body FROM %s WHERE attempt_id = ?1 ORDER BY seq", table);
    if (!sql_prepare(reader->ledger, sql, SQL_TEXTS(reader->attempt_id), &rows, reader->err)) {
        return false;
    }
    int status = SQLITE_OK;
    while ((status = sqlite3_step(rows)) == SQLITE_ROW) {
        const char *body = sql_column(rows, 0);
        void *record = buffer_extend(out, codec->struct_size);
        if (!codec_load(reader->pool, codec, body, body ? strlen(body) : 0, record, reader->err)) {
            return error_wrap(reader->err, "one of the %s of %s is damaged", table,
                              reader->attempt_id);
        }
    }
    return status == SQLITE_DONE || sql_error(reader->ledger, reader->err);
}

static void *read_records(struct reader *reader, enum record_kind kind, const struct codec *codec,
                          size_t *out_count)
{
    AUTO_BUFFER records = {0};
    reader->failed = reader->failed || !read_rows(reader, record_tables[kind], codec, &records);
    *out_count = reader->failed ? 0 : records.size / codec->struct_size;
    reader->version->count[kind] = *out_count;
    return pool_bytes(reader->pool, records.bytes, records.size);
}

#define READ_LIST(reader, kind, codec, list)                            \
    ((list)->items = read_records(reader, kind, codec, &(list)->count), \
     (list)->capacity = (list)->count)

static bool read_one(struct reader *reader, enum record_kind kind, const struct codec *codec,
                     void *out)
{
    size_t count = 0;
    const void *records = read_records(reader, kind, codec, &count);
    if (count > 0) {
        memcpy(out, records, codec->struct_size);
    }
    return count > 0;
}

static bool read_run(struct reader *reader, struct run *run)
{
    *run = (struct run){.receipt = receipt_blank(NULL)};
    read_one(reader, RECORD_REQUEST, &request_codec, &run->request);
    READ_LIST(reader, RECORD_TRANSITION, &transition_codec, &run->history);
    read_one(reader, RECORD_APPROVAL, &approval_codec, &run->approval);
    READ_LIST(reader, RECORD_CREDENTIAL, &credential_event_codec, &run->credentials);
    run->has_receipt = read_one(reader, RECORD_RECEIPT, &receipt_codec, &run->receipt);
    read_one(reader, RECORD_INTAKE, &intake_notes_codec, &run->intake);
    READ_LIST(reader, RECORD_ARTIFACT, &artifact_codec, &run->artifacts);
    READ_LIST(reader, RECORD_ROUND, &round_codec, &run->rounds);
    READ_LIST(reader, RECORD_VERIFICATION, &verification_codec, &run->verifications);
    READ_LIST(reader, RECORD_OUTCOME, &outcome_codec, &run->outcomes);
    read_one(reader, RECORD_EXPIRY, &expiry_codec, &run->expiry);
    if (!reader->failed && (!run->request.attempt_id || run->history.count == 0)) {
        return error_set(reader->err, ERROR_SYSTEM, "records of %s are missing from the ledger",
                         reader->attempt_id);
    }
    return !reader->failed;
}

bool ledger_refresh_history(struct ledger *ledger, struct pool *pool, struct run *run,
                            struct error *err)
{
    struct reader reader = {ledger, pool, run->request.attempt_id, &run->stored, err};
    READ_LIST(&reader, RECORD_TRANSITION, &transition_codec, &run->history);
    READ_LIST(&reader, RECORD_OUTCOME, &outcome_codec, &run->outcomes);
    return !reader.failed;
}

#define IN_SCOPE " AND project = coalesce(?2, project)"

bool ledger_find(struct ledger *ledger, struct pool *pool, const char *project, const char *name,
                 const char **out, struct error *err)
{
    const char *sql =
        "SELECT group_concat(attempt_id, ', ') FROM (SELECT attempt_id FROM runs"
        " WHERE ?1 != '' AND run_id >= ?1 AND run_id < ?1 || '~'" IN_SCOPE " LIMIT 3)";
    if (text_equal(name, "last")) {
        sql = "SELECT attempt_id FROM runs WHERE 1" IN_SCOPE " ORDER BY seq DESC LIMIT 1";
    } else if (strchr(name, '.')) {
        sql = "SELECT ?1 FROM requests, runs WHERE requests.attempt_id = ?1"
              " AND run_id = substr(?1, 1, instr(?1, '.') - 1)" IN_SCOPE;
    }
    if (!sql_text(ledger, pool, sql, SQL_TEXTS(name, project), out, err)) {
        return false;
    }
    if (!*out) {
        error_record(err, ERROR_NOT_FOUND, "there is no run \"%s\" in %s%s", name,
                     project ? "the project " : "", project ? project : ledger->path);
        return error_advise(err, "`holdgate list` shows the runs");
    }
    return !strchr(*out, ',') ||
           error_set(err, ERROR_USAGE, "\"%s\" fits more than one run (%s)", name, *out);
}

bool ledger_load(struct ledger *ledger, struct pool *pool, const char *attempt_id, struct run *out,
                 struct error *err)
{
    /* A savepoint makes the reads one snapshot, inside a transaction or not. */
    if (!sql_run(ledger, "SAVEPOINT snapshot", err)) {
        return false;
    }
    struct reader reader = {ledger, pool, attempt_id, &out->stored, err};
    bool ok = read_run(&reader, out);
    sqlite3_exec(ledger->db, "RELEASE snapshot", NULL, NULL, NULL);
    return ok;
}

bool ledger_status(struct ledger *ledger, const char *attempt_id, struct run_status *out,
                   struct error *err)
{
    AUTO_STATEMENT *row = NULL;
    out->attempt_id = attempt_id;
    if (!sql_prepare(ledger,
                     "SELECT body ->> 'state', ?1 IN (SELECT attempt_id FROM queue)"
                     " FROM transitions WHERE attempt_id = ?1 ORDER BY seq DESC LIMIT 1",
                     SQL_TEXTS(out->attempt_id), &row, err)) {
        return false;
    }
    if (sqlite3_step(row) != SQLITE_ROW) {
        return sql_error(ledger, err);
    }
    out->state = (enum state)MAX(0, names_find(state_names, sql_column(row, 0)));
    out->is_under_way = state_is_active(out->state) || sqlite3_column_int(row, 1) != 0;
    return true;
}

bool ledger_check_newest(struct ledger *ledger, const struct run *run, struct error *err)
{
    AUTO_POOL pool = {0};
    const char *newest = NULL;
    return ledger_find(ledger, &pool, NULL, run->request.run_id, &newest, err) &&
           (text_equal(newest, run->request.attempt_id) ||
            error_set(err, ERROR_CONFLICT, "attempt %s has been retried already, as %s",
                      run->request.attempt_id, newest));
}

bool ledger_last_release(struct ledger *ledger, struct pool *pool, const char *destination,
                         const char **out, struct error *err)
{
    return sql_text(ledger, pool,
                    "SELECT attempt_id FROM outcomes WHERE body ->> 'destination' = ?"
                    " ORDER BY seq DESC LIMIT 1",
                    SQL_TEXTS(destination), out, err);
}

bool ledger_changes(struct ledger *ledger, struct pool *pool, int64_t *position, struct texts *out,
                    struct error *err)
{
    AUTO_BUFFER sql = {0};
    struct texts tables = {0};
    int64_t since = *position;
    if (!sql_number(ledger, "SELECT max(seq) FROM chain", position, err) ||
        !schema_record_tables(ledger, pool, &tables, err)) {
        return false;
    }
    buffer_add_text(&sql, "SELECT DISTINCT attempt_id FROM (SELECT NULL AS attempt_id WHERE 0");
    LIST_EACH(table, &tables) {
        buffer_format(&sql, " UNION ALL SELECT attempt_id FROM %s WHERE seq > %" PRId64, *table,
                      since);
    }
    buffer_add_char(&sql, ')');
    return sql_list(ledger, pool, sql.bytes, out, err);
}
