#include "quarantine/lifecycle/attempt.h"

#include "base/os/clock.h"
#include "quarantine/verify/bundle.h"
#include "quarantine/verify/causes.h"
#include "store/ledger/capacity.h"
#include "store/ledger/ledger.h"
#include "store/ledger/queue.h"
#include "store/records/references.h"

static bool claim(struct attempt *attempt, const struct gate *gate, struct request identity,
                  struct error *err)
{
    struct ledger *ledger = gate->store->ledger;
    *attempt = (struct attempt){.run = &attempt->evaluation.run};
    if (!lease_take(ledger, identity.attempt_id, &attempt->lease, err) ||
        !evaluation_open_as(&attempt->evaluation, gate, identity, err)) {
        return false;
    }
    attempt->evaluation.cache = ledger;
    lease_listen(ledger, &attempt->lease);
    return true;
}

bool attempt_open(struct attempt *attempt, const struct gate *gate, const char *run_id,
                  int64_t number, struct error *err)
{
    return claim(attempt, gate, request_identify(gate->pool, run_id, number), err);
}

bool attempt_resume(struct attempt *attempt, const struct gate *gate, const char *attempt_id,
                    struct error *err)
{
    struct run run;
    if (!claim(attempt, gate, (struct request){.attempt_id = attempt_id}, err) ||
        !gate_load(gate, gate->pool, attempt_id, &run, err)) {
        return false;
    }
    attempt->evaluation.run = run;
    attempt->evaluation.skipped = run.request.skipped;
    return bundle_restore(&attempt->evaluation, err);
}

void attempt_close(struct attempt *attempt)
{
    evaluation_close(&attempt->evaluation);
    lease_end(&attempt->lease);
}

bool attempt_is_recorded(const struct attempt *attempt)
{
    return attempt->evaluation.run.stored.count[RECORD_REQUEST] > 0;
}

static bool sync_blobs(const struct attempt *attempt, struct pool *pool, struct sized_blobs *out,
                       struct error *err)
{
    struct references references = run_references(pool, attempt->run);
    struct digests named = {0};
    LIST_EACH(reference, &references) {
        LIST_ADD(pool, &named, reference->sha256);
    }
    return blobs_sync(&attempt->evaluation.blobs, pool, &named, out, err);
}

/* The cap turns new attempts away. One that is on record is always seen through. */
static bool keep_blobs(const struct attempt *attempt, const struct sized_blobs *synced,
                       struct error *err)
{
    const struct store *store = attempt->evaluation.gate->store;
    return capacity_count(store->ledger, synced, err) &&
           (attempt_is_recorded(attempt) || capacity_check(store->ledger, err)) &&
           blobs_keep(&attempt->evaluation.blobs, synced, err);
}

bool attempt_find_by_key(const struct attempt *attempt, const char **out_run_id, struct error *err)
{
    const struct request *request = &attempt->run->request;
    struct run_filter filter = {request_project(request),
                                .idempotency_key = request->idempotency_key, .limit = 1};
    struct run_page page = {0};
    bool ok = !request->idempotency_key ||
              gate_list(attempt->evaluation.gate, attempt->evaluation.pool, &filter, &page, err);
    *out_run_id = page.count > 0 ? page.items[0].run_id : NULL;
    return ok;
}

/* Two calls with one key can both get this far. The ledger's lock lets only one of them through. */
static bool check_key_is_free(const struct attempt *attempt, struct error *err)
{
    const char *earlier = NULL;
    return attempt_find_by_key(attempt, &earlier, err) &&
           (!earlier || error_set(err, ERROR_REFUSED, "the idempotency key is taken"));
}

/* A retry hides the attempt before it from recall, so that one must not have got out meanwhile. */
static bool check_last_is_unreleased(const struct attempt *attempt, struct error *err)
{
    struct run last;
    return gate_load(attempt->evaluation.gate, attempt->evaluation.pool,
                     attempt->run->request.run_id, &last, err) &&
           (!run_outcome(&last, ACTION_RELEASE) ||
            error_set(err, ERROR_USAGE, "run %s was released, so it cannot be retried",
                      last.request.run_id));
}

/* Opens a transaction in which the run's history is up to date. */
static bool begin(struct attempt *attempt, struct error *err)
{
    struct store *store = attempt->evaluation.gate->store;
    AUTO_POOL pool = {0};
    struct sized_blobs synced = {0};
    if (!sync_blobs(attempt, &pool, &synced, err) || !ledger_begin(store->ledger, err)) {
        return false;
    }
    bool ok =
        attempt_is_recorded(attempt)
            ? ledger_refresh_history(store->ledger, attempt->evaluation.pool, attempt->run, err)
        : attempt->run->request.attempt > 1 ? check_last_is_unreleased(attempt, err)
                                            : check_key_is_free(attempt, err);
    return (ok && keep_blobs(attempt, &synced, err)) || ledger_end(store->ledger, false, err);
}

static bool commit(struct attempt *attempt, bool joins_queue, struct error *err)
{
    struct store *store = attempt->evaluation.gate->store;
    struct run *run = attempt->run;
    struct run_version before = run->stored;
    bool has_ended = state_has_ended(run_state(run));
    bool ok =
        ledger_append(store->ledger, &attempt->lease, run, err) &&
        cache_put(store->ledger, &attempt->evaluation.to_cache, err) &&
        members_put(store->ledger, run->request.attempt_id, &attempt->evaluation.to_index, err) &&
        (!joins_queue || queue_add(store->ledger, run->request.attempt_id, err)) &&
        (!has_ended || queue_remove(store->ledger, run->request.attempt_id, err));
    ok = ledger_end(store->ledger, ok, err);
    attempt->evaluation.to_cache.count = 0;
    if (ok) {
        attempt->evaluation.to_index = (struct member_index){0};
        blobs_unpin(&attempt->evaluation.blobs);
    } else {
        run->stored = before;
    }
    return ok;
}

bool attempt_save(struct attempt *attempt, struct error *err)
{
    return begin(attempt, err) && commit(attempt, false, err);
}

static bool enter(struct attempt *attempt, enum state state, const char *reason, bool joins_queue,
                  struct error *err)
{
    if (!begin(attempt, err)) {
        return false;
    }
    enum state now = run_state(attempt->run);
    size_t known = attempt->run->history.count;
    if (now != state && now != STATE_CANCEL_REQUESTED) {
        run_add_transition(attempt->evaluation.pool, attempt->run, state, reason);
    }
    bool ok = commit(attempt, joins_queue, err);
    attempt->run->history.count = ok ? attempt->run->history.count : known;
    return ok;
}

bool attempt_enter(struct attempt *attempt, enum state state, const char *reason, struct error *err)
{
    return enter(attempt, state, reason, false, err);
}

bool attempt_enqueue(struct attempt *attempt, enum state state, struct error *err)
{
    return enter(attempt, state, NULL, true, err);
}

bool attempt_conclude(struct attempt *attempt, struct error *err)
{
    struct run *run = attempt->run;
    if (!begin(attempt, err)) {
        return false;
    }
    struct judgement judgement = decide(attempt->evaluation.pool, run);
    if (judgement.is_exempted) {
        LIST_ADD(attempt->evaluation.pool, &run->outcomes,
                 (struct outcome){ACTION_EXEMPT, DECISION_SHIP, "policy", judgement.reason,
                                  run_round(run), .time = clock_now_ms()});
    }
    /* A rollback may have overtaken the round. */
    if (judgement.state != run_state(run) || run->history.count == 0) {
        run_enter_judgement(attempt->evaluation.pool, run, &judgement);
    }
    return commit(attempt, false, err);
}
