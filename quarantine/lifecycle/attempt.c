#include "quarantine/lifecycle/attempt.h"

#include "base/os/clock.h"
#include "quarantine/lifecycle/frozen.h"
#include "quarantine/release/publish.h"
#include "quarantine/verify/bundle.h"
#include "quarantine/verify/causes.h"
#include "store/ledger/capacity.h"
#include "store/ledger/ledger.h"
#include "store/ledger/projects.h"
#include "store/ledger/queue.h"
#include "store/records/references.h"

#include <errno.h>
#include <poll.h>

static bool begin_work(struct attempt *attempt, const struct gate *gate, struct request identity,
                       struct lease *lease, struct error *err)
{
    struct ledger *ledger = gate->store->ledger;
    *attempt = (struct attempt){.run = &attempt->evaluation.run};
    attempt->lease = lease ? lease : &attempt->own_lease;
    if ((!lease && !lease_take(ledger, identity.attempt_id, attempt->lease, err)) ||
        !evaluation_open_as(&attempt->evaluation, gate, identity, err)) {
        return false;
    }
    attempt->evaluation.cache = ledger;
    lease_listen(attempt->lease);
    return true;
}

bool attempt_open(struct attempt *attempt, const struct gate *gate, const char *run_id,
                  int64_t number, struct error *err)
{
    return begin_work(attempt, gate, request_identify(gate->pool, run_id, number), NULL, err);
}

static bool resume(struct attempt *attempt, const struct gate *gate, const char *attempt_id,
                   struct lease *lease, struct error *err)
{
    struct run run;
    if (!begin_work(attempt, gate, (struct request){.attempt_id = attempt_id}, lease, err) ||
        !ledger_load(gate->store->ledger, gate->pool, attempt_id, &run, err)) {
        return false;
    }
    attempt->evaluation.run = run;
    attempt->evaluation.skipped = run.request.skipped;
    bool ok = bundle_restore(&attempt->evaluation, err);
    attempt->evaluation.bundle.folder = gate->store->is_shared && gate->policies
                                            ? frozen_policy_folder(gate, &run.request)
                                            : attempt->evaluation.bundle.folder;
    return ok;
}

bool attempt_resume(struct attempt *attempt, const struct gate *gate, const char *attempt_id,
                    struct error *err)
{
    return resume(attempt, gate, attempt_id, NULL, err);
}

bool attempt_resume_claimed(struct attempt *attempt, const struct gate *gate, struct lease *lease,
                            struct error *err)
{
    return resume(attempt, gate, lease->name, lease, err);
}

void attempt_close(struct attempt *attempt)
{
    evaluation_close(&attempt->evaluation);
    lease_end(&attempt->own_lease);
}

bool attempt_is_recorded(const struct attempt *attempt)
{
    return attempt->evaluation.run.stored.count[RECORD_REQUEST] > 0;
}

static struct digests named_blobs(const struct attempt *attempt, struct pool *pool)
{
    struct references references = run_references(pool, attempt->run);
    struct digests named = {0};
    LIST_EACH(reference, &references) {
        LIST_ADD(pool, &named, reference->sha256);
    }
    return named;
}

bool attempt_fetch(const struct attempt *attempt, struct error *err)
{
    AUTO_POOL pool = {0};
    struct digests named = named_blobs(attempt, &pool);
    return blobs_fetch(attempt->evaluation.gate->store, &named, err);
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
           (!run_may_be_out(&last) ||
            error_set(err, ERROR_USAGE, "run %s was released, so it cannot be retried",
                      last.request.run_id));
}

/* What one transaction adds, besides the records that the run has gained. */
struct step {
    enum {
        STEP_SAVE,
        STEP_ENTER,
        STEP_CONCLUDE
    } kind;
    enum state state;
    const char *reason;
    bool joins_queue;
};

/* A project's limits too turn away only new attempts. */
static bool check_room(const struct attempt *attempt, const struct step *step, struct error *err)
{
    return attempt_is_recorded(attempt) ||
           projects_check_room(attempt->evaluation.gate->store->ledger,
                               request_project(&attempt->run->request), step->joins_queue,
                               run_kept_bytes(attempt->run), err);
}

static bool catch_up(struct attempt *attempt, struct error *err)
{
    struct evaluation *evaluation = &attempt->evaluation;
    return attempt_is_recorded(attempt)
               ? ledger_refresh_history(evaluation->gate->store->ledger, evaluation->pool,
                                        attempt->run, err)
           : attempt->run->request.attempt > 1 ? check_last_is_unreleased(attempt, err)
                                               : check_key_is_free(attempt, err);
}

static void add_conclusion(struct pool *pool, struct run *run)
{
    struct judgement judgement = decide(pool, run);
    if (judgement.is_exempted) {
        LIST_ADD(pool, &run->outcomes,
                 (struct outcome){ACTION_EXEMPT, DECISION_SHIP, "policy", judgement.reason,
                                  run_round(run), .time = clock_now_ms()});
    }
    /* A rollback may have overtaken the round. */
    if (judgement.state != run_state(run) || run->history.count == 0) {
        run_enter_judgement(pool, run, &judgement);
    }
}

static bool append(struct attempt *attempt, const struct step *step, struct error *err)
{
    struct evaluation *evaluation = &attempt->evaluation;
    struct ledger *ledger = evaluation->gate->store->ledger;
    struct run *run = attempt->run;
    const char *attempt_id = run->request.attempt_id;
    enum state now = run_state(run);
    if (step->kind == STEP_CONCLUDE) {
        add_conclusion(evaluation->pool, run);
    } else if (step->kind == STEP_ENTER && now != step->state && now != STATE_CANCEL_REQUESTED) {
        run_add_transition(evaluation->pool, run, step->state, step->reason);
    }
    bool is_to_publish =
        publish_is_for_service(evaluation->gate, run) && publish_is_due(&evaluation->policy, run);
    return ledger_append(ledger, attempt->lease, run, err) &&
           cache_put(ledger, &evaluation->to_cache, err) &&
           members_put(ledger, attempt_id, &evaluation->to_index, err) &&
           (!(step->joins_queue || is_to_publish) || queue_add(ledger, run, err)) &&
           (!state_has_ended(run_state(run)) || is_to_publish ||
            queue_remove(ledger, attempt_id, err));
}

/* If it fails, the run is as it was, but for what others have added. */
static bool commit_once(struct attempt *attempt, const struct step *step, struct error *err)
{
    AUTO_POOL pool = {0};
    struct evaluation *evaluation = &attempt->evaluation;
    struct ledger *ledger = evaluation->gate->store->ledger;
    struct digests named = named_blobs(attempt, &pool);
    struct sized_blobs synced = {0};
    if (!check_room(attempt, step, err) ||
        !blobs_sync(&evaluation->blobs, &pool, &named, &synced, err) ||
        !ledger_begin(ledger, err)) {
        return false;
    }
    bool ok = catch_up(attempt, err) && check_room(attempt, step, err) &&
              keep_blobs(attempt, &synced, err);
    const struct run before = *attempt->run;
    if (!ledger_end(ledger, ok && append(attempt, step, err), err)) {
        attempt->run->stored = before.stored;
        attempt->run->history.count = before.history.count;
        attempt->run->outcomes.count = before.outcomes.count;
        return false;
    }
    evaluation->to_cache.count = 0;
    evaluation->to_index = (struct member_index){0};
    blobs_committed(&evaluation->blobs, &synced);
    return true;
}

/* A job's results exist only here, so a database or a bucket that has gone away is waited for. */
static bool commit(struct attempt *attempt, struct step step, struct error *err)
{
    enum {
        PAUSE_MS = 500
    };
    int64_t deadline_ms = clock_monotonic_ms() + attempt->evaluation.gate->store->patience_ms;
    while (!commit_once(attempt, &step, err)) {
        bool may_pass =
            err->errnum == EAGAIN || (err->errnum == ENOTCONN && attempt_is_recorded(attempt));
        if (!may_pass || clock_ms_until(deadline_ms) == 0) {
            return false;
        }
        poll(NULL, 0, PAUSE_MS);
    }
    return true;
}

bool attempt_save(struct attempt *attempt, struct error *err)
{
    return commit(attempt, (struct step){STEP_SAVE}, err);
}

bool attempt_enter(struct attempt *attempt, enum state state, const char *reason, struct error *err)
{
    return commit(attempt, (struct step){STEP_ENTER, state, reason}, err);
}

bool attempt_enqueue(struct attempt *attempt, enum state state, struct error *err)
{
    return commit(attempt, (struct step){STEP_ENTER, state, .joins_queue = true}, err);
}

bool attempt_conclude(struct attempt *attempt, struct error *err)
{
    return commit(attempt, (struct step){STEP_CONCLUDE}, err);
}
