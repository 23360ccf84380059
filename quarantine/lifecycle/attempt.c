#include "quarantine/lifecycle/attempt.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/os/interrupt.h"
#include "base/os/standard_input.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "quarantine/verify/bundle.h"
#include "quarantine/verify/decide.h"
#include "store/ledger/capacity.h"
#include "store/ledger/ledger.h"
#include "store/ledger/queue.h"
#include "store/records/references.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    RUN_ID_LENGTH = 16
};

static bool claim(struct attempt *attempt, const struct gate *gate, const char *attempt_id,
                  struct error *err)
{
    *attempt = (struct attempt){
        .gate = gate,
        .pool = gate->pool,
        .blobs = {gate->store, &attempt->workspace, &attempt->blob_session},
        .run.receipt = receipt_blank(NULL),
    };
    const struct store *store = gate->store;
    if (!store) {
        interrupt_arm();
        return workspace_create(NULL, gate->pool, attempt_id, &attempt->workspace, err);
    }
    if (!lease_take(store->ledger, attempt_id, &attempt->lease, err) ||
        !workspace_create(store->node, gate->pool, attempt_id, &attempt->workspace, err)) {
        return false;
    }
    lease_listen(store->ledger, &attempt->lease);
    return true;
}

bool attempt_open(struct attempt *attempt, const struct gate *gate, const char *run_id,
                  int64_t number, struct error *err)
{
    char fresh_id[RUN_ID_LENGTH + 1];
    random_hex(fresh_id, RUN_ID_LENGTH);
    run_id = run_id ? run_id : pool_text(gate->pool, fresh_id);
    const char *attempt_id = pool_format(gate->pool, "%s.%" PRId64, run_id, number);
    if (!claim(attempt, gate, attempt_id, err)) {
        return false;
    }
    attempt->run.request = (struct request){run_id, attempt_id, number};
    return true;
}

bool attempt_resume(struct attempt *attempt, const struct gate *gate, const char *attempt_id,
                    struct error *err)
{
    if (!claim(attempt, gate, attempt_id, err) ||
        !gate_load(gate, gate->pool, attempt_id, &attempt->run, err)) {
        return false;
    }
    attempt->is_recorded = true;
    return bundle_restore(attempt, err);
}

void attempt_close(struct attempt *attempt)
{
    inspector_stop(&attempt->inspector);
    workspace_remove(&attempt->workspace);
    lease_end(&attempt->lease);
    blob_session_free(&attempt->blob_session);
}

static bool sync_blobs(const struct attempt *attempt, struct pool *pool, struct sized_blobs *out,
                       struct error *err)
{
    struct references references = run_references(pool, &attempt->run);
    struct digests named = {0};
    LIST_EACH(reference, &references) {
        LIST_ADD(pool, &named, reference->sha256);
    }
    return blobs_sync(&attempt->blobs, pool, &named, out, err);
}

/* The cap turns new attempts away. One that is on record is always seen through. */
static bool keep_blobs(const struct attempt *attempt, const struct sized_blobs *synced,
                       struct error *err)
{
    const struct store *store = attempt->gate->store;
    return capacity_count(store->ledger, synced, err) &&
           (attempt->is_recorded || capacity_check(store->ledger, err)) &&
           blobs_keep(&attempt->blobs, synced, err);
}

bool attempt_find_by_key(const struct attempt *attempt, const char **out_run_id, struct error *err)
{
    const struct request *request = &attempt->run.request;
    struct run_filter filter = {request_project(request),
                                .idempotency_key = request->idempotency_key, .limit = 1};
    struct run_page page = {0};
    bool ok =
        !request->idempotency_key || gate_list(attempt->gate, attempt->pool, &filter, &page, err);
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
    return gate_load(attempt->gate, attempt->pool, attempt->run.request.run_id, &last, err) &&
           (!run_outcome(&last, ACTION_RELEASE) ||
            error_set(err, ERROR_USAGE, "run %s was released, so it cannot be retried",
                      last.request.run_id));
}

/* Opens a transaction in which the run's history is up to date. */
static bool begin(struct attempt *attempt, struct error *err)
{
    struct store *store = attempt->gate->store;
    AUTO_POOL pool = {0};
    struct sized_blobs synced = {0};
    if (!sync_blobs(attempt, &pool, &synced, err) || !ledger_begin(store->ledger, err)) {
        return false;
    }
    bool ok = attempt->is_recorded
                  ? ledger_refresh_history(store->ledger, attempt->pool, &attempt->run, err)
              : attempt->run.request.attempt > 1 ? check_last_is_unreleased(attempt, err)
                                                 : check_key_is_free(attempt, err);
    return (ok && keep_blobs(attempt, &synced, err)) || ledger_end(store->ledger, false, err);
}

static bool commit(struct attempt *attempt, struct error *err)
{
    struct store *store = attempt->gate->store;
    struct run *run = &attempt->run;
    struct run_version before = run->stored;
    bool has_ended = state_has_ended(run_state(run));
    bool ok = ledger_append(store->ledger, &attempt->lease, run, err) &&
              cache_put(store->ledger, &attempt->to_cache, err) &&
              (!attempt->joins_queue || queue_add(store->ledger, run->request.attempt_id, err)) &&
              (!has_ended || queue_remove(store->ledger, run->request.attempt_id, err));
    ok = ledger_end(store->ledger, ok, err);
    attempt->is_recorded |= ok;
    attempt->to_cache.count = 0;
    if (ok) {
        blobs_unpin(&attempt->blobs);
    } else {
        run->stored = before;
    }
    return ok;
}

bool attempt_save(struct attempt *attempt, struct error *err)
{
    return begin(attempt, err) && commit(attempt, err);
}

bool attempt_enter(struct attempt *attempt, enum state state, const char *reason, struct error *err)
{
    if (!begin(attempt, err)) {
        return false;
    }
    enum state now = run_state(&attempt->run);
    if (now != state && now != STATE_CANCEL_REQUESTED) {
        run_add_transition(attempt->pool, &attempt->run, state, reason);
    }
    return commit(attempt, err);
}

bool attempt_conclude(struct attempt *attempt, struct error *err)
{
    struct run *run = &attempt->run;
    if (!begin(attempt, err)) {
        return false;
    }
    struct judgement judgement = decide(attempt->pool, run);
    if (judgement.is_exempted) {
        LIST_ADD(attempt->pool, &run->outcomes,
                 (struct outcome){ACTION_EXEMPT, DECISION_SHIP, "policy", judgement.reason,
                                  run_round(run), .time = clock_now_ms()});
    }
    /* A rollback may have overtaken the round. */
    if (judgement.state != run_state(run) || run->history.count == 0) {
        run_add_transition(attempt->pool, run, judgement.state, judgement.reason);
    }
    return commit(attempt, err);
}

