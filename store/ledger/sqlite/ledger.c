#include "store/ledger/ledger.h"

#include "base/text/text.h"
#include "store/ledger/sqlite/sql.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* One table's share of a run, as an array. */
struct table {
    const char *name;
    const struct codec *codec;
    const void *records;
    size_t count;
};

bool ledger_begin(struct store *store, struct error *err)
{
    if (!sql_lock(store, err)) {
        return false;
    }
    return sql_run(store, "BEGIN IMMEDIATE", err) || ledger_end(store, false, err);
}

bool ledger_end(struct store *store, bool ok, struct error *err)
{
    ok = ok && sql_run(store, "COMMIT", err);
    if (!ok) {
        sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    }
    sql_unlock(store);
    return ok;
}

struct appender {
    struct store *store;
    const char *attempt_id;
    struct digest head; /* the hash of the newest record */
};

static bool step_with(const struct store *store, sqlite3_stmt *statement, int position,
                      const char *text, struct error *err)
{
    bool ok = sqlite3_bind_text(statement, position, text, -1, SQLITE_TRANSIENT) == SQLITE_OK &&
              sqlite3_step(statement) == SQLITE_DONE && sqlite3_reset(statement) == SQLITE_OK;
    return ok || sql_error(store, err);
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

static bool append_from(struct appender *appender, const struct table *table, size_t first,
                        struct error *err)
{
    AUTO_POOL pool = {0};
    AUTO_STATEMENT *link = NULL;
    AUTO_STATEMENT *insert = NULL;
    const struct store *store = appender->store;
    const char *insert_sql =
        pool_format(&pool, "INSERT INTO %s VALUES (last_insert_rowid(), ?1, ?2)", table->name);
    bool ok = sql_prepare(store, "INSERT INTO chain (kind, hash) VALUES (?1, ?2)",
                          SQL_TEXTS(table->name), &link, err) &&
              sql_prepare(store, insert_sql, SQL_TEXTS(appender->attempt_id), &insert, err);

    for (size_t i = first; ok && i < table->count; i++) {
        AUTO_POOL scratch = {0};
        const char *record = (const char *)table->records + i * table->codec->struct_size;
        const char *body = codec_dump(&scratch, table->codec, record);
        appender->head = chain_link(appender->head.hex, table->name, appender->attempt_id, body);
        ok = step_with(store, link, 2, appender->head.hex, err) &&
             step_with(store, insert, 2, body, err);
    }
    return ok;
}

static bool append_new(struct appender *appender, const struct table *table, struct error *err)
{
    AUTO_POOL pool = {0};
    const char *sql =
        pool_format(&pool, "SELECT count(*) FROM %s WHERE attempt_id = ?1", table->name);
    const char *count = NULL;
    if (!sql_text(appender->store, &pool, sql, SQL_TEXTS(appender->attempt_id), &count, err)) {
        return false;
    }
    size_t stored = strtoul(count, NULL, 10);
    return stored >= table->count || append_from(appender, table, stored, err);
}

bool ledger_save(struct store *store, const struct run *run, struct error *err)
{
    const struct table tables[] = {
        {"requests", &request_codec, &run->request, 1},
        {"approvals", &approval_codec, &run->approval, run->approval.id != NULL},
        {"credentials", &credential_event_codec, run->credentials.items, run->credentials.count},
        {"receipts", &receipt_codec, &run->receipt, run->has_receipt},
        {"intakes", &intake_notes_codec, &run->intake, run->intake.taken_at != 0},
        {"artifacts", &artifact_codec, run->artifacts.items, run->artifacts.count},
        {"rounds", &round_codec, run->rounds.items, run->rounds.count},
        {"verifications", &verification_codec, run->verifications.items, run->verifications.count},
        {"outcomes", &outcome_codec, run->outcomes.items, run->outcomes.count},
        {"expiries", &expiry_codec, &run->expiry, run->expiry.time != 0},
        {"transitions", &transition_codec, run->history.items, run->history.count},
    };
    AUTO_POOL pool = {0};
    struct appender appender = {.store = store, .attempt_id = run->request.attempt_id};
    const char *head = NULL;
    bool ok = sql_text(store, &pool, "SELECT hash FROM chain ORDER BY seq DESC LIMIT 1", NULL, 0,
                       &head, err);
    if (ok && head && !digest_parse(head, &appender.head)) {
        return error_set(err, ERROR_SYSTEM, "the ledger in %s is damaged", store->path);
    }
    for (size_t i = 0; ok && i < COUNT_OF(tables); i++) {
        ok = tables[i].count == 0 || append_new(&appender, &tables[i], err);
    }
    return ok;
}

struct reader {
    struct store *store;
    struct pool *pool;
    const char *attempt_id;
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
    if (!sql_prepare(reader->store, sql, SQL_TEXTS(reader->attempt_id), &rows, reader->err)) {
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
    return status == SQLITE_DONE || sql_error(reader->store, reader->err);
}

static void *read_records(struct reader *reader, const char *table, const struct codec *codec,
                          size_t *out_count)
{
    AUTO_BUFFER records = {0};
    reader->failed = reader->failed || !read_rows(reader, table, codec, &records);
    *out_count = reader->failed ? 0 : records.size / codec->struct_size;
    return pool_bytes(reader->pool, records.bytes, records.size);
}

#define READ_LIST(reader, table, codec, list)                            \
    ((list)->items = read_records(reader, table, codec, &(list)->count), \
     (list)->capacity = (list)->count)

static bool read_one(struct reader *reader, const char *table, const struct codec *codec, void *out)
{
    size_t count = 0;
    const void *records = read_records(reader, table, codec, &count);
    if (count > 0) {
        memcpy(out, records, codec->struct_size);
    }
    return count > 0;
}

static bool read_run(struct reader *reader, struct run *run)
{
    *run = (struct run){.receipt = receipt_blank(NULL)};
    read_one(reader, "requests", &request_codec, &run->request);
    READ_LIST(reader, "transitions", &transition_codec, &run->history);
    read_one(reader, "approvals", &approval_codec, &run->approval);
    READ_LIST(reader, "credentials", &credential_event_codec, &run->credentials);
    run->has_receipt = read_one(reader, "receipts", &receipt_codec, &run->receipt);
    read_one(reader, "intakes", &intake_notes_codec, &run->intake);
    READ_LIST(reader, "artifacts", &artifact_codec, &run->artifacts);
    READ_LIST(reader, "rounds", &round_codec, &run->rounds);
    READ_LIST(reader, "verifications", &verification_codec, &run->verifications);
    READ_LIST(reader, "outcomes", &outcome_codec, &run->outcomes);
    read_one(reader, "expiries", &expiry_codec, &run->expiry);
    if (!reader->failed && (!run->request.attempt_id || run->history.count == 0)) {
        return error_set(reader->err, ERROR_SYSTEM, "records of %s are missing from the ledger",
                         reader->attempt_id);
    }
    return !reader->failed;
}

bool ledger_refresh_history(struct store *store, struct pool *pool, struct run *run,
                            struct error *err)
{
    struct reader reader = {store, pool, run->request.attempt_id, err};
    READ_LIST(&reader, "transitions", &transition_codec, &run->history);
    READ_LIST(&reader, "outcomes", &outcome_codec, &run->outcomes);
    return !reader.failed;
}

#define IN_SCOPE " AND project = coalesce(?2, project)"

static bool find_attempt(struct store *store, struct pool *pool, const char *name, const char **out,
                         struct error *err)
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
    if (!sql_text(store, pool, sql, SQL_TEXTS(name, store->project), out, err)) {
        return false;
    }
    if (!*out) {
        error_record(err, ERROR_NOT_FOUND, "there is no run \"%s\" in %s%s", name,
                     store->project ? "the project " : "",
                     store->project ? store->project : store->path);
        return error_advise(err, "`holdgate list` shows the runs");
    }
    return !strchr(*out, ',') ||
           error_set(err, ERROR_USAGE, "\"%s\" fits more than one run (%s)", name, *out);
}

bool ledger_load(struct store *store, struct pool *pool, const char *name, struct run *out,
                 struct error *err)
{
    /* A savepoint makes the reads one snapshot, inside a transaction or not. */
    if (!sql_run(store, "SAVEPOINT snapshot", err)) {
        return false;
    }
    struct reader reader = {.store = store, .pool = pool, .err = err};
    bool ok = find_attempt(store, pool, name, &reader.attempt_id, err) && read_run(&reader, out);
    sqlite3_exec(store->db, "RELEASE snapshot", NULL, NULL, NULL);
    return ok;
}

bool ledger_status(struct store *store, struct pool *pool, const char *name, struct run_status *out,
                   struct error *err)
{
    AUTO_STATEMENT *row = NULL;
    if (!find_attempt(store, pool, name, &out->attempt_id, err) ||
        !sql_prepare(store,
                     "SELECT body ->> 'state', ?1 IN (SELECT attempt_id FROM queue)"
                     " FROM transitions WHERE attempt_id = ?1 ORDER BY seq DESC LIMIT 1",
                     SQL_TEXTS(out->attempt_id), &row, err)) {
        return false;
    }
    if (sqlite3_step(row) != SQLITE_ROW) {
        return sql_error(store, err);
    }
    out->state = (enum state)MAX(0, names_find(state_names, sql_column(row, 0)));
    out->is_under_way = state_is_active(out->state) || sqlite3_column_int(row, 1) != 0;
    return true;
}

bool ledger_pin(struct store *store, struct pool *pool, const char *name, struct run *out,
                struct error *err)
{
    const char *attempt_id = NULL;
    return find_attempt(store, pool, name, &attempt_id, err) && store_pin(store, attempt_id, err) &&
           ledger_load(store, pool, attempt_id, out, err);
}

bool ledger_check_newest(struct store *store, const struct run *run, struct error *err)
{
    AUTO_POOL pool = {0};
    const char *newest = NULL;
    return find_attempt(store, &pool, run->request.run_id, &newest, err) &&
           (text_equal(newest, run->request.attempt_id) ||
            error_set(err, ERROR_CONFLICT, "attempt %s has been retried already, as %s",
                      run->request.attempt_id, newest));
}

bool ledger_last_release(struct store *store, struct pool *pool, const char *destination,
                         const char **out, struct error *err)
{
    return sql_text(store, pool,
                    "SELECT attempt_id FROM outcomes WHERE body ->> 'destination' = ?"
                    " ORDER BY seq DESC LIMIT 1",
                    SQL_TEXTS(destination), out, err);
}

bool ledger_changes(struct store *store, struct pool *pool, int64_t *position, struct texts *out,
                    struct error *err)
{
    AUTO_BUFFER sql = {0};
    struct texts tables = {0};
    int64_t since = *position;
    if (!sql_number(store, "SELECT max(seq) FROM chain", position, err) ||
        !schema_record_tables(store, pool, &tables, err)) {
        return false;
    }
    buffer_add_text(&sql, "SELECT DISTINCT attempt_id FROM (SELECT NULL AS attempt_id WHERE 0");
    LIST_EACH(table, &tables) {
        buffer_format(&sql, " UNION ALL SELECT attempt_id FROM %s WHERE seq > %" PRId64, *table,
                      since);
    }
    buffer_add_char(&sql, ')');
    return sql_list(store, pool, sql.bytes, out, err);
}
