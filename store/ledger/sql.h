/*
 * SQL, as the files of this folder speak it. Private to store/.
 *
 * One text serves SQLite and PostgreSQL. Values are $1, $2, ..., and always text or NULL, so a
 * number needs a CAST. Each driver supplies what its database lacks of: ->> on text, instr,
 * json_each of an object, json_group_array, now_ms(), ledger_bytes() and is_leased(name).
 * lower() is only for columns: of a value, it would go by the database's locale. See search_fold.
 */
#pragma once

#include "base/text/units.h"
#include "store/ledger/integrity.h"
#include "store/ledger/lease.h"

struct ledger {
    const struct ledger_driver *driver;
    void *session;          /* the driver's */
    const char *name;       /* for messages; it holds no password */
    int64_t patience_ms;    /* for a database that has gone away */
    int64_t appended_seq;   /* the last record of the transaction at hand, or 0 */
    struct digest appended; /* and its hash */
};

/* All of it is borrowed until the next row. What is not plain text or a number is NULL. */
struct sql_row {
    size_t count;
    const char *const *names;
    const char *const *values;
};

enum {
    MOST_COLUMNS = 24,
    MOST_PREPARED = 200, /* statements that a connection keeps */
};

typedef bool sql_row_fn(void *context, const struct sql_row *row, struct error *err);

/* The public headers state each contract. */
struct ledger_driver {
    /* See sql_each. An errnum of EBADMSG means that the ledger is damaged. */
    bool (*query)(const struct ledger *ledger, const char *sql, struct texts values,
                  sql_row_fn *take, void *context, struct error *err);
    bool (*begin)(const struct ledger *ledger, struct error *err);
    bool (*end)(const struct ledger *ledger, bool ok, struct error *err);
    bool (*await_news)(const struct ledger *ledger, int timeout_ms);
    void (*rest)(const struct ledger *ledger);
    void (*close)(const struct ledger *ledger);

    /*
     * Opens a snapshot and sets is_readable, unless the ledger is blank. Adds the schema's faults.
     */
    bool (*begin_audit)(const struct ledger *ledger, struct pool *pool, struct integrity *integrity,
                        struct error *err);
    /* If `ok`, adds the faults of the storage itself. */
    bool (*end_audit)(const struct ledger *ledger, bool ok, struct pool *pool,
                      struct integrity *integrity, struct error *err);

    const struct lease_driver *leases;
};

struct lease_driver {
    /* Needs a transaction. Leaves `*out_is_taken` alone while somebody else has it. */
    bool (*take)(struct lease *lease, bool *out_is_taken, struct error *err);
    bool (*is_current)(const struct lease *lease, bool *out, struct error *err);
    void (*end)(struct lease *lease);
    void (*listen)(struct lease *lease);
    void (*interrupt)(const struct ledger *ledger, const char *name);
    bool (*pin)(const struct ledger *ledger, const char *name, struct error *err);
    void (*unpin)(const struct ledger *ledger, const char *name); /* NULL for all */
    bool (*is_pinned)(const struct ledger *ledger, const char *name);
};

#define VALUES(...) \
    ((struct texts){(const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__}))})
#define NO_VALUES ((struct texts){0})
#define NUMBER(value) "CAST(" value " AS bigint)"

struct short_text sql_integer(int64_t number);
/* Takes the reference, and gives a value for json_each: one statement then serves many rows. */
const char *sql_object(struct pool *pool, json_t *object);

/* `take` may not use the ledger. */
bool sql_each(const struct ledger *ledger, const char *sql, struct texts values, sql_row_fn *take,
              void *context, struct error *err);
/* In a transaction it need not wait for the database, so a later call may report its failure. */
bool sql_change(const struct ledger *ledger, const char *sql, struct texts values,
                struct error *err);
/* The same, in a transaction of its own. */
bool sql_commit(struct ledger *ledger, const char *sql, struct texts values, struct error *err);
/* Appends the first column of every row. */
bool sql_list(const struct ledger *ledger, struct pool *pool, const char *sql, struct texts values,
              struct texts *out, struct error *err);
/* The first column of the only row; NULL or 0 without one. */
bool sql_text(const struct ledger *ledger, struct pool *pool, const char *sql, struct texts values,
              const char **out, struct error *err);
bool sql_number(const struct ledger *ledger, const char *sql, struct texts values, int64_t *out,
                struct error *err);
/*
 * Appends a struct for each row to a LIST_OF them. A column fills the field of its name, and one
 * named `body`, which comes first, is a JSON object of any others.
 */
bool sql_structs(const struct ledger *ledger, struct pool *pool, const char *sql,
                 struct texts values, const struct codec *codec, void *out_list, struct error *err);

// clang-format off
#define RUN_OF(attempt) "substr(" attempt ", 1, instr(" attempt ", '.') - 1)"
/* A base name as it is indexed. PostgreSQL limits the size of an index's keys. */
#define NAME_KEY(name) "substr(" name ", 1, 200)"
#define ARTIFACT_NAME "lower(" NAME_KEY("substr(body ->> 'path', 1 + length(rtrim(body ->> 'path'," \
    " replace(body ->> 'path', '/', ''))))") ")"
/* Lists the artifacts of the attempts that meet a condition. */
#define ADD_WITHDRAWN(condition) \
    "INSERT INTO withdrawn SELECT body ->> 'sha256', attempt_id FROM artifacts" \
    " WHERE " NUMBER("body ->> 'size'") " > 0 AND body ->> 'sha256' IS NOT NULL" \
    " AND attempt_id " condition " ON CONFLICT DO NOTHING"
/* The columns of `runs` that follow from a request. */
#define RUN_COLUMNS(attempt_id, body) \
    body " ->> 'run_id', " attempt_id ", coalesce(" body " ->> 'project', '" DEFAULT_PROJECT "'), " \
    body " ->> 'idempotency_key', " body " ->> 'created_at', " body " ->> 'actor', " \
    body " ->> 'policy' ->> 'name', " body " ->> 'labels'"
/* Where a row of `runs` was released to, as run_destinations has it. */
#define PLACES \
    "(SELECT coalesce(body ->> 'destination', (body ->> 'target') || '" PERHAPS "') AS place," \
    " seq AS placed FROM outcomes o WHERE attempt_id = runs.attempt_id AND (body ->> 'destination' IS NOT NULL" \
    " OR (body ->> 'action' IN ('publish', 'publish_unknown') AND NOT EXISTS (SELECT 1 FROM outcomes" \
    " WHERE attempt_id = o.attempt_id AND seq > o.seq AND body ->> 'action' != 'recall_failed'" \
    " AND body ->> 'target' = o.body ->> 'target')))) places"
/* How many attempts in the queue the project `p` has at work. */
#define AT_WORK(condition) \
    "(SELECT count(*) FROM queue WHERE project = p.name AND claims > 0" condition \
    " AND is_leased(attempt_id))"
/* Parts of the schema that read the same in both databases. */
#define COUNTER " bigint NOT NULL DEFAULT 0"
#define PROJECT_COLUMNS "used_bytes" COUNTER ", max_jobs" COUNTER ", max_queued" COUNTER \
    ", max_bytes" COUNTER ", turn" COUNTER
#define QUEUE_COLUMNS "is_job" COUNTER ", is_large" COUNTER ", claims" COUNTER ", not_before" COUNTER
#define QUEUE_INDEXES \
    "CREATE INDEX queue_by_project ON queue (project, seq);" \
    "CREATE INDEX queue_claimed ON queue (project) WHERE claims > 0;"
/* `parents` has a row for each run that another took as an input. */
#define PARENTS_TABLE(text) \
    "CREATE TABLE parents (child" text ", parent" text ", PRIMARY KEY (child, parent));" \
    "CREATE INDEX parents_by_parent ON parents (parent);"
#define LIVE_LOGS_TABLE(text) \
    "CREATE TABLE live_logs (attempt_id" text ", stream" text ", begins bigint, ends bigint," \
    " base64" text " NOT NULL, PRIMARY KEY (attempt_id, stream, ends));"
// clang-format on

extern const char *const record_tables[RECORD_KIND_COUNT];

/* A record's hash, from that of the record before it. */
struct digest chain_link(const char *previous, const char *table, const char *attempt_id,
                         const char *body);
/* lease_take, within a transaction. If that fails, end the lease. */
bool lease_take_within(const struct ledger *ledger, const char *name, struct lease *out,
                       struct error *err);
