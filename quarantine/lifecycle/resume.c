/* Going on with a request that was frozen earlier: start, retry, and the service's queue. */
#include "quarantine/lifecycle/permission.h"
#include "quarantine/lifecycle/pipeline.h"

#include "base/os/clock.h"
#include "base/os/environment.h"
#include "quarantine/lifecycle/frozen.h"
#include "quarantine/lifecycle/request.h"
#include "quarantine/release/publish.h"
#include "quarantine/verify/bundle.h"
#include "quarantine/verify/decide.h"
#include "quarantine/verify/verify.h"
#include "store/ledger/ledger.h"
#include "store/records/publication.h"

#include <errno.h>
#include <poll.h>

static const char *describe_change(const struct attempt *attempt, const char *path)
{
    struct pool *pool = attempt->evaluation.pool;
    return attempt->evaluation.gate->store->is_shared
               ? pool_format(pool,
                             "on the node %s, %s differs from what the request was frozen with",
                             host_name(pool), path)
               : pool_format(pool, "%s has changed since the request was frozen", path);
}

/* NULL if it may still be started; otherwise why not. */
static const char *frozen_objection(const struct attempt *attempt)
{
    const struct request *request = &attempt->run->request;
    const struct approval *approval = &attempt->run->approval;
    struct digest digest = request_digest(request);
    if (request->start_within_ms > 0 && clock_now_ms() > request_expires_at(request)) {
        return pool_format(attempt->evaluation.pool, "the request expired at %s",
                           time_format(request_expires_at(request)).text);
    }
    if (attempt->evaluation.policy.approval == APPROVAL_REQUIRED) {
        if (!approval->is_granted || !digest_equal(&approval->request_sha256, &digest)) {
            return "no approval is bound to this request";
        }
        if (clock_now_ms() > approval->expires_at) {
            return pool_format(attempt->evaluation.pool, "its approval expired at %s",
                               time_format(approval->expires_at).text);
        }
    }
    const char *changed = frozen_changed_source(attempt->evaluation.gate, request);
    return changed ? describe_change(attempt, changed) : NULL;
}

static bool check_may_start(const struct run *run, struct error *err)
{
    enum state state = run_state(run);
    return state == STATE_DRAFT || state == STATE_APPROVED ||
           error_set(err, ERROR_REFUSED, "run %s is %s, so it cannot be started",
                     run->request.run_id, state_names[state]);
}

static void block(struct run *run, const char *cause, const char *remedy)
{
    run->receipt = receipt_blank(cause);
    run->receipt.end = END_SETUP_FAILED;
    run->receipt.remedy = remedy;
    run->has_receipt = true;
}

static bool start(struct attempt *attempt, struct run *out, struct error *err)
{
    const char *objection = frozen_objection(attempt);
    if (objection) {
        block(attempt->run, objection, "make a new run, or fix the cause and retry this one");
    }
    return pipeline_complete(attempt, out, err);
}

bool gate_start(const struct gate *gate, const char *name, struct run *out, struct error *err)
{
    AUTO_ATTEMPT attempt = {0};
    /* Checked again with its lease held, which only one process can do. */
    return gate_load(gate, gate->pool, name, out, err) && check_may_start(out, err) &&
           attempt_resume(&attempt, gate, out->request.attempt_id, err) &&
           check_may_start(attempt.run, err) && start(&attempt, out, err);
}

/* A stored policy that is lost or no longer understood would keep its run queued for ever. */
static bool give_up(struct attempt *attempt, struct run *out, struct error *err)
{
    struct run *run = attempt->run;
    bool is_temporary = err->errnum != 0 && err->errnum != ENOENT && err->errnum != EBADMSG;
    if (!attempt_is_recorded(attempt) || is_temporary) {
        return false;
    }
    bool is_waiting = state_is_waiting(run_state(run));
    if (is_waiting) {
        block(run,
              pool_format(attempt->evaluation.pool, "its policy cannot be read: %s", err->message),
              "make a new run; `holdgate audit` says what is wrong with the store");
    }
    bool ok = is_waiting ? attempt_conclude(attempt, err) : attempt_recover(attempt, err);
    *out = *run;
    return ok;
}

/* Nodes that disagree about a policy would each give their own verdict on the next upload. */
static bool check_again(struct attempt *attempt, struct run *out, struct error *err)
{
    const struct gate *gate = attempt->evaluation.gate;
    const struct run *run = attempt->run;
    const char *changed = gate->store->is_shared && run->request.route != ROUTE_LOCAL_RUN
                              ? frozen_changed_source(gate, &run->request)
                              : NULL;
    if (!changed) {
        verifiers_warm_up(&attempt->evaluation);
        return pipeline_complete(attempt, out, err);
    }
    bool ok = attempt_enter(attempt, STATE_BLOCKED, describe_change(attempt, changed), err);
    *out = *run;
    return ok;
}

/* Checks that were cut short are run again. A job never is: it may have had effects. */
static bool work_once(const struct gate *gate, struct claim *claim, bool follows_outage,
                      struct run *out, struct error *err)
{
    enum {
        MOST_ROUNDS = 3, /* or a run that brings its checker down would do so for ever */
        MOST_FETCHES = 4,
    };
    struct gate as_maker = *gate;
    AUTO_ATTEMPT attempt = {0};
    bool is_ready = attempt_resume_claimed(&attempt, &as_maker, &claim->lease, err);
    /* Bytes that stay missing or damaged are for the checks to report. */
    bool may_wait = claim->count < MOST_FETCHES;
    if (!is_ready) {
        return !(may_wait && gate->store->is_shared) && give_up(&attempt, out, err);
    }
    if (!attempt_fetch(&attempt, err) && (may_wait || error_is_outage(err))) {
        return false;
    }
    as_maker.caller.actor = attempt.run->request.actor;
    enum state state = run_state(attempt.run);
    bool ok = state == STATE_DRAFT || state == STATE_APPROVED ? start(&attempt, out, err)
              : state == STATE_ARTIFACT_PENDING &&
                      (follows_outage || run_round(attempt.run) < MOST_ROUNDS)
                  ? check_again(&attempt, out, err)
                  : attempt_recover(&attempt, err);
    /* One that is to be published has stayed in the queue, so that a crash cannot skip that. */
    if (ok && (state_has_ended(state) || publish_is_due(&attempt.evaluation.policy, attempt.run))) {
        as_maker.caller.actor = POLICY_ACTOR;
        ok = publish_automatically(&attempt, err) && attempt_save(&attempt, err);
    }
    *out = *attempt.run;
    return ok;
}

/* A worker that lives to see an outage was not brought down by the run, so those tries are free. */
bool gate_work(const struct gate *gate, struct claim *claim, struct run *out, struct error *err)
{
    enum {
        LONGEST_PAUSE_MS = 32000
    };
    for (int pause_ms = 0; !work_once(gate, claim, pause_ms > 0, out, err);) {
        pause_ms = MAX(2 * pause_ms, (int)SECOND_MS);
        if (!error_is_outage(err) || pause_ms > LONGEST_PAUSE_MS) {
            return false;
        }
        poll(NULL, 0, pause_ms);
    }
    return true;
}

static bool check_may_retry(const struct run *run, bool is_reconciled, struct error *err)
{
    enum state state = run_state(run);
    if (run->request.route != ROUTE_LOCAL_RUN) {
        return error_set(err, ERROR_USAGE, "run %s was submitted, so there is no job to run again",
                         run->request.run_id);
    }
    if (state_is_active(state) || state_is_releasable(state) || run_may_be_out(run) ||
        state == STATE_ROLLED_BACK || state_is_waiting(state)) {
        return error_set(err, ERROR_USAGE, "run %s is %s%s, so it cannot be retried",
                         run->request.run_id, state_names[state],
                         run_may_be_out(run) ? " and was released" : "");
    }
    if (run_may_have_remote_effects(run) && !is_reconciled) {
        error_record(err, ERROR_REFUSED, "attempt %s may have changed a remote system",
                     run->request.attempt_id);
        return error_advise(err,
                            "check what it did there, then run `holdgate retry %s --reconciled`",
                            run->request.run_id);
    }
    return true;
}

bool gate_retry(const struct gate *gate, const char *name, bool is_reconciled, struct run *out,
                struct error *err)
{
    AUTO_ATTEMPT attempt = {0};
    /*
     * The lease is the claim on this number. With it held, the newest attempt must still be ours.
     */
    if (!permission_check_role(&gate->caller, RUNNERS, err) ||
        !gate_load_pinned(gate, gate->pool, name, out, err) ||
        !permission_check_retry(&gate->caller, out, err) ||
        !check_may_retry(out, is_reconciled, err) || !run_check_bytes_kept(out, err) ||
        !attempt_open(&attempt, gate, out->request.run_id, out->request.attempt + 1, err) ||
        !ledger_check_newest(gate->store->ledger, out, err)) {
        return false;
    }
    struct request *request = &attempt.run->request;
    const char *attempt_id = request->attempt_id;
    *request = out->request;
    request->attempt_id = attempt_id;
    request->attempt++;
    request->was_reconciled = is_reconciled;
    attempt.evaluation.skipped = request->skipped;
    if (!bundle_restore(&attempt.evaluation, err)) {
        return false;
    }
    request_stamp(&attempt.evaluation);
    if (gate->caller.is_client) {
        request->origin = out->request.origin; /* a client tells of its own only with an upload */
    }
    return gate->caller.is_client ? pipeline_enqueue(&attempt, out, err)
                                  : pipeline_proceed(&attempt, false, out, err);
}
