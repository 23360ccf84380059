#include "store/ledger/queue.h"

#include "store/ledger/sql.h"

#define LARGE_BYTES (64 * MIB)
enum {
    LARGE_FILES = 2000
};

static const char *flag(bool is_set)
{
    return is_set ? "1" : "0";
}

bool queue_add(const struct ledger *ledger, const struct run *run, struct error *err)
{
    const struct request *request = &run->request;
    bool is_large = run_kept_bytes(run) >= LARGE_BYTES ||
                    run->artifacts.count + request->inputs.count >= LARGE_FILES;
    return sql_change(ledger,
                      "INSERT INTO queue (attempt_id, project, is_job, is_large)"
                      " VALUES ($1, $2, " NUMBER("$3") ", " NUMBER("$4") ") ON CONFLICT DO NOTHING",
                      VALUES(request->attempt_id, request_project(request),
                             flag(request->route == ROUTE_LOCAL_RUN), flag(is_large)),
                      err);
}

bool queue_remove(const struct ledger *ledger, const char *attempt_id, struct error *err)
{
    return sql_change(ledger, "DELETE FROM queue WHERE attempt_id = $1", VALUES(attempt_id), err);
}

bool queue_count(const struct ledger *ledger, const char *project, int64_t *out, struct error *err)
{
    return sql_number(ledger, "SELECT count(*) FROM queue WHERE project = coalesce($1, project)",
                      VALUES(project), out, err);
}

static bool pick(const struct ledger *ledger, struct pool *pool, struct work_kinds kinds,
                 const char **out_attempt_id, struct error *err)
{
    // clang-format off
    static const char sql[] =
        "SELECT attempt_id FROM projects p CROSS JOIN queue WHERE seq ="
        " (SELECT seq FROM queue WHERE project = p.name AND not_before <= now_ms()"
        "  AND CASE is_job WHEN 0 THEN $2 = '1'"
        "   ELSE $1 = '1' AND (p.max_jobs = 0 OR p.max_jobs > " AT_WORK(" AND is_job = 1") ") END"
        "  AND (is_large = 0 OR $3 = '1') AND NOT is_leased(attempt_id) ORDER BY seq LIMIT 1)"
        " ORDER BY " AT_WORK("") ", p.turn, seq LIMIT 1";
    // clang-format on
    return sql_text(ledger, pool, sql,
                    VALUES(flag(kinds.jobs), flag(kinds.checks), flag(kinds.large)), out_attempt_id,
                    err);
}

static bool take_claim(void *context, const struct sql_row *row, UNUSED struct error *err)
{
    struct claim *claim = context;
    claim->is_large = row->values[1][0] == '1';
    return count_parse(row->values[0], &claim->count);
}

static bool claim_next(const struct ledger *ledger, struct pool *pool, struct work_kinds kinds,
                       struct claim *out, struct error *err)
{
    const char *attempt_id = NULL;
    return pick(ledger, pool, kinds, &attempt_id, err) &&
           (!attempt_id ||
            (lease_take_within(ledger, attempt_id, &out->lease, err) &&
             sql_change(ledger,
                        "UPDATE projects SET turn = 1 + (SELECT max(turn) FROM projects)"
                        " WHERE name = (SELECT project FROM queue WHERE attempt_id = $1)",
                        VALUES(attempt_id), err) &&
             sql_each(ledger,
                      "UPDATE queue SET claims = claims + 1, not_before = now_ms() +"
                      " CASE WHEN claims < 15 THEN 1000 + 4000 * claims ELSE 60000 END"
                      " WHERE attempt_id = $1 RETURNING claims, is_large",
                      VALUES(attempt_id), take_claim, out, err)));
}

/* The first look takes no lock, so that idle workers hold up nobody. */
bool queue_claim(struct ledger *ledger, struct pool *pool, struct work_kinds kinds,
                 struct claim *out, struct error *err)
{
    const char *any = NULL;
    *out = (struct claim){0};
    bool ok = pick(ledger, pool, kinds, &any, err) &&
              (!any || (ledger_begin(ledger, err) &&
                        ledger_end(ledger, claim_next(ledger, pool, kinds, out, err), err)));
    if (!ok) {
        lease_end(&out->lease);
    }
    return ok;
}
