#include "store/ledger/ledger.h"

#include "base/text/text.h"
#include "store/ledger/sql.h"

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
    ledger->appended_seq = 0;
    return ledger->driver->begin(ledger, err);
}

bool ledger_end(struct ledger *ledger, bool ok, struct error *err)
{
    return ledger->driver->end(ledger, ok, err);
}

/* Where the records of one kind go: a list, or the only one. */
struct slot {
    const struct codec *codec;
    void *list;
    void *only;
};

struct reader {
    struct pool *pool;
    const char *attempt_id;
    struct run_version *version;
    struct slot slots[RECORD_KIND_COUNT]; /* those without a codec are not read */
};

static bool take_record(void *context, const struct sql_row *row, struct error *err)
{
    const struct reader *reader = context;
    size_t kind = strtoul(row->values[1], NULL, 10);
    const struct slot *slot = &reader->slots[kind];
    const char *body = row->values[2];
    if (reader->version->count[kind]++ > 0 && slot->only) {
        return true;
    }
    void *record =
        slot->only ? slot->only : list_extend(reader->pool, slot->list, slot->codec->struct_size);
    return codec_load(reader->pool, slot->codec, body, body ? strlen(body) : 0, record, err) ||
           error_wrap(err, "one of the %s of %s is damaged", record_tables[kind],
                      reader->attempt_id);
}

/* One statement, so that it is one snapshot and one round trip. */
static bool read_records(const struct ledger *ledger, struct reader *reader, struct error *err)
{
    AUTO_BUFFER sql = {0};
    for (size_t kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        if (reader->slots[kind].codec) {
            buffer_format(&sql, "%sSELECT seq, %zu, body FROM %s WHERE attempt_id = $1",
                          sql.size > 0 ? " UNION ALL " : "", kind, record_tables[kind]);
            reader->version->count[kind] = 0;
        }
    }
    buffer_add_text(&sql, " ORDER BY seq");
    return sql_each(ledger, sql.bytes, VALUES(reader->attempt_id), take_record, reader, err);
}

bool ledger_load(struct ledger *ledger, struct pool *pool, const char *attempt_id, struct run *out,
                 struct error *err)
{
    struct reader reader = {
        pool,
        attempt_id,
        &out->stored,
        {
            [RECORD_REQUEST] = {&request_codec, .only = &out->request},
            [RECORD_APPROVAL] = {&approval_codec, .only = &out->approval},
            [RECORD_CREDENTIAL] = {&credential_event_codec, &out->credentials},
            [RECORD_RECEIPT] = {&receipt_codec, .only = &out->receipt},
            [RECORD_INTAKE] = {&intake_notes_codec, .only = &out->intake},
            [RECORD_ARTIFACT] = {&artifact_codec, &out->artifacts},
            [RECORD_ROUND] = {&round_codec, &out->rounds},
            [RECORD_VERIFICATION] = {&verification_codec, &out->verifications},
            [RECORD_OUTCOME] = {&outcome_codec, &out->outcomes},
            [RECORD_EXPIRY] = {&expiry_codec, .only = &out->expiry},
            [RECORD_TRANSITION] = {&transition_codec, &out->history},
        },
    };
    *out = (struct run){.receipt = receipt_blank(NULL)};
    if (!read_records(ledger, &reader, err)) {
        return false;
    }
    out->has_receipt = out->stored.count[RECORD_RECEIPT] > 0;
    return (out->request.attempt_id && out->history.count > 0) ||
           error_set(err, ERROR_SYSTEM, "records of %s are missing from the ledger", attempt_id);
}

bool ledger_refresh_history(struct ledger *ledger, struct pool *pool, struct run *run,
                            struct error *err)
{
    struct run fresh = {.stored = run->stored};
    struct reader reader = {
        pool,
        run->request.attempt_id,
        &fresh.stored,
        {[RECORD_OUTCOME] = {&outcome_codec, &fresh.outcomes},
         [RECORD_TRANSITION] = {&transition_codec, &fresh.history}},
    };
    if (!read_records(ledger, &reader, err)) {
        return false;
    }
    run->history = fresh.history;
    run->outcomes = fresh.outcomes;
    run->stored = fresh.stored;
    return true;
}

#define IN_SCOPE " AND project = coalesce($2, project)"

bool ledger_find(struct ledger *ledger, struct pool *pool, const char *project, const char *name,
                 const char **out, struct error *err)
{
    struct texts found = {0};
    const char *sql = "SELECT attempt_id FROM runs"
                      " WHERE $1 != '' AND run_id >= $1 AND run_id < $1 || '~'" IN_SCOPE " LIMIT 3";
    if (text_equal(name, "last")) {
        sql = "SELECT attempt_id FROM runs WHERE true" IN_SCOPE " ORDER BY seq DESC LIMIT 1";
    } else if (strchr(name, '.')) {
        sql = "SELECT $1 FROM requests, runs WHERE requests.attempt_id = $1"
              " AND run_id = " RUN_OF("$1") IN_SCOPE;
    }
    if (!sql_list(ledger, pool, sql, VALUES(name, project), &found, err)) {
        return false;
    }
    if (found.count == 0) {
        error_record(err, ERROR_NOT_FOUND, "there is no run \"%s\" in %s%s", name,
                     project ? "the project " : "", project ? project : ledger->name);
        return error_advise(err, "`holdgate list` shows the runs");
    }
    *out = found.items[0];
    return found.count == 1 || error_set(err, ERROR_USAGE, "\"%s\" fits more than one run (%s)",
                                         name, texts_join(pool, &found, ", "));
}

static bool take_status(void *context, const struct sql_row *row, UNUSED struct error *err)
{
    struct run_status *status = context;
    status->state = (enum state)MAX(0, names_find(state_names, row->values[0]));
    status->is_under_way = state_is_active(status->state) || row->values[1];
    return true;
}

bool ledger_status(struct ledger *ledger, const char *attempt_id, struct run_status *out,
                   struct error *err)
{
    *out = (struct run_status){attempt_id};
    return sql_each(ledger,
                    "SELECT body ->> 'state', (SELECT 1 FROM queue WHERE attempt_id = $1)"
                    " FROM transitions WHERE attempt_id = $1 ORDER BY seq DESC LIMIT 1",
                    VALUES(attempt_id), take_status, out, err);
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
                    "SELECT attempt_id FROM outcomes WHERE body ->> 'destination' = $1"
                    " ORDER BY seq DESC LIMIT 1",
                    VALUES(destination), out, err);
}

bool ledger_changes(struct ledger *ledger, struct pool *pool, int64_t *position, struct texts *out,
                    struct error *err)
{
    AUTO_BUFFER sql = {0};
    struct short_text since = sql_integer(*position);
    for (size_t kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        buffer_format(&sql, "%sSELECT attempt_id, seq FROM %s WHERE seq > " NUMBER("$1"),
                      kind == 0 ? "SELECT attempt_id FROM (" : " UNION ALL ", record_tables[kind]);
    }
    buffer_add_text(&sql, ") changed GROUP BY attempt_id ORDER BY min(seq)");
    return sql_number(ledger, "SELECT max(seq) FROM chain", NO_VALUES, position, err) &&
           sql_list(ledger, pool, sql.bytes, VALUES(since.text), out, err);
}
