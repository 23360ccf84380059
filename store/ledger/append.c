/* Adding records to the chain, and keeping up what is derived from them. */
#include "store/ledger/sql.h"

#include <stdlib.h>

/* One table's share of a run, as an array. */
struct table {
    enum record_kind kind;
    const struct codec *codec;
    const void *records;
    size_t count;
};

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

/* `runs` lists each run's newest attempt and state. The audit compares it with the records. */
static bool update_runs(const struct ledger *ledger, enum record_kind kind, struct texts record,
                        struct error *err)
{
    if (kind == RECORD_REQUEST) {
        return sql_change(ledger, "DELETE FROM runs WHERE run_id = $3 ->> 'run_id'", record, err) &&
               sql_change(ledger,
                          "INSERT INTO runs VALUES (" NUMBER("$1") ", " RUN_COLUMNS(
                              "$2", "$3") ", NULL, NULL)",
                          record, err);
    }
    return kind != RECORD_TRANSITION ||
           sql_change(ledger,
                      "UPDATE runs SET state = $3 ->> 'state', reason = $3 ->> 'reason'"
                      " WHERE attempt_id = $2",
                      record, err);
}

static bool append_record(struct ledger *ledger, const char *attempt_id, const struct table *table,
                          size_t index, struct error *err)
{
    AUTO_POOL pool = {0};
    const char *name = record_tables[table->kind];
    const char *body = codec_dump(&pool, table->codec,
                                  (const char *)table->records + index * table->codec->struct_size);
    struct short_text seq = sql_integer(++ledger->appended_seq);
    struct texts record = VALUES(seq.text, attempt_id, body);
    ledger->appended = chain_link(ledger->appended.hex, name, attempt_id, body);
    return sql_change(ledger, "INSERT INTO chain VALUES (" NUMBER("$1") ", $2, $3)",
                      VALUES(seq.text, name, ledger->appended.hex), err) &&
           sql_change(ledger,
                      pool_format(&pool, "INSERT INTO %s VALUES (" NUMBER("$1") ", $2, $3)", name),
                      record, err) &&
           update_runs(ledger, table->kind, record, err);
}

static int64_t record_count(const struct run_version *version)
{
    size_t count = 0;
    for (size_t kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        count += version->count[kind];
    }
    return (int64_t)count;
}

/* What the ledger holds before an append. */
struct start {
    int64_t version;
    int64_t bytes;
    int64_t seq;
    struct digest head;
};

static bool read_start(const struct ledger *ledger, const char *attempt_id, struct start *out,
                       struct error *err)
{
    static const struct field fields[] = {FIELD(struct start, version), FIELD(struct start, bytes),
                                          FIELD(struct start, seq), FIELD(struct start, head)};
    AUTO_POOL pool = {0};
    struct {
        LIST_OF(struct start);
    } rows = {0};
    bool ok =
        sql_structs(ledger, &pool,
                    "SELECT version, bytes, seq, hash AS head"
                    " FROM (SELECT * FROM chain ORDER BY seq DESC LIMIT 1) newest"
                    " LEFT JOIN attempts ON attempt_id = $1",
                    VALUES(attempt_id), &(struct codec)CODEC(struct start, fields), &rows, err);
    *out = ok && rows.count > 0 ? rows.items[0] : (struct start){0};
    return ok;
}

static bool update_totals(const struct ledger *ledger, const struct run *run,
                          const struct run_version *version, const struct start *start,
                          struct error *err)
{
    int64_t bytes = run_kept_bytes(run);
    return sql_change(ledger,
                      "INSERT INTO attempts VALUES ($1, " NUMBER("$2") ", 0, " NUMBER(
                          "$3") ")"
                                " ON CONFLICT (attempt_id)"
                                " DO UPDATE SET version = excluded.version, bytes = excluded.bytes",
                      VALUES(run->request.attempt_id, sql_integer(record_count(version)).text,
                             sql_integer(bytes).text),
                      err) &&
           ((start->version > 0 && bytes == start->bytes) ||
            sql_change(
                ledger,
                "INSERT INTO projects (name, used_bytes) VALUES ($1, " NUMBER(
                    "$2") ")"
                          " ON CONFLICT (name)"
                          " DO UPDATE SET used_bytes = projects.used_bytes + excluded.used_bytes",
                VALUES(request_project(&run->request), sql_integer(bytes - start->bytes).text),
                err));
}

static bool update_indexes(const struct ledger *ledger, const struct run *run, struct error *err)
{
    const struct request *request = &run->request;
    bool is_new = run->stored.count[RECORD_REQUEST] == 0;
    bool has_logs_now = request->route == ROUTE_LOCAL_RUN &&
                        run->stored.count[RECORD_RECEIPT] == 0 &&
                        (run->has_receipt || state_has_ended(run_state(run)));
    bool ok = true;
    for (size_t i = 0; ok && is_new && i < request->parents.count; i++) {
        ok = sql_change(ledger, "INSERT INTO parents VALUES ($1, $2) ON CONFLICT DO NOTHING",
                        VALUES(request->run_id, request->parents.items[i].run_id), err);
    }
    return ok &&
           (!has_logs_now || sql_change(ledger, "DELETE FROM live_logs WHERE attempt_id = $1",
                                        VALUES(request->attempt_id), err)) &&
           (run_state(run) != STATE_ROLLED_BACK ||
            sql_change(ledger, ADD_WITHDRAWN("= $1"), VALUES(request->attempt_id), err));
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
    const char *attempt_id = run->request.attempt_id;
    struct run_version version = run->stored;
    struct start start;
    if ((lease && !lease_check(lease, err)) || !read_start(ledger, attempt_id, &start, err)) {
        return false;
    }
    if (start.version != record_count(&version)) {
        return error_set(err, ERROR_CONFLICT, "attempt %s has changed since it was read",
                         attempt_id);
    }
    ledger->appended_seq = start.seq;
    ledger->appended = start.head;
    bool ok = run_check_transitions(run, err);
    for (const struct table *table = tables; table < tables + COUNT_OF(tables); table++) {
        for (size_t *stored = &version.count[table->kind]; ok && *stored < table->count;) {
            ok = append_record(ledger, attempt_id, table, (*stored)++, err);
        }
    }
    ok =
        ok && update_totals(ledger, run, &version, &start, err) && update_indexes(ledger, run, err);
    run->stored = ok ? version : run->stored;
    return ok;
}
