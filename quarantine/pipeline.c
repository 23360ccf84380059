/* The way of an artifact: policy, runner, intake, verifiers, oracles, decision. */
#include "quarantine/gate.h"

#include "base/os/clock.h"
#include "base/os/interrupt.h"
#include "quarantine/frozen.h"
#include "quarantine/job/job.h"
#include "quarantine/job/secrets.h"
#include "quarantine/policy/bundle.h"
#include "quarantine/release.h"
#include "quarantine/reported.h"
#include "quarantine/request.h"
#include "quarantine/verify/decide.h"
#include "quarantine/verify/verify.h"
#include "store/ledger.h"

/* Oracles can take long. What the verifiers found must not be lost if we die meanwhile. */
static bool consult_oracles(struct attempt *attempt, struct error *err)
{
    return attempt->run.request.policy.plugins.count == 0 ||
           (attempt_save(attempt, err) && oracles_run(attempt, err));
}

/* From artifacts in staging to verifications. A job that did not succeed gets no oracles. */
static bool hold_and_verify(struct attempt *attempt, struct error *err)
{
    bool may_pass = !run_ended_badly(&attempt->run);
    /* A job of ours that failed is still `running` on record. A submission needs a first state. */
    bool is_pending = may_pass || attempt->run.request.route != ROUTE_LOCAL_RUN;
    round_begin(attempt);
    return (is_pending ? attempt_enter(attempt, STATE_ARTIFACT_PENDING, NULL, err)
                       : attempt_save(attempt, err)) &&
           verifiers_run(attempt, err) && (!may_pass || consult_oracles(attempt, err));
}

/* Whatever stopped the work, a run that is on record is left in a state that tells the truth. */
static bool finish(struct attempt *attempt, bool ok, struct run *out, struct error *err)
{
    if (!ok && attempt->is_recorded && err->code == ERROR_CANCELLED) {
        interrupt_clear();
        ok = attempt_enter(attempt, STATE_CANCEL_REQUESTED, "it was interrupted", err);
    }
    ok = ok && attempt_conclude(attempt, err);
    *out = attempt->run;
    if (!ok && attempt->is_recorded) {
        error_record_context(err, "run %s", attempt->run.request.run_id);
    }
    return ok;
}

static bool carry_out(struct attempt *attempt, struct error *err)
{
    if (attempt->run.request.route != ROUTE_LOCAL_RUN) {
        return hold_and_verify(attempt, err);
    }
    return job_execute(attempt, err) &&
           (attempt->run.receipt.end == END_SETUP_FAILED || hold_and_verify(attempt, err));
}

static bool proceed(struct attempt *attempt, bool is_draft, struct run *out, struct error *err)
{
    bool needs_approval = attempt->policy.approval == APPROVAL_REQUIRED;
    if (attempt->run.request.route != ROUTE_LOCAL_RUN || (!is_draft && !needs_approval)) {
        return finish(attempt, carry_out(attempt, err), out, err);
    }
    run_add_transition(attempt->pool, &attempt->run, STATE_DRAFT, NULL);
    bool ok = secrets_check_request(attempt, err) &&
              attempt_enter(attempt, needs_approval ? STATE_AWAITING_APPROVAL : STATE_DRAFT,
                            "the policy asks for approval before the job runs", err);
    *out = attempt->run;
    return ok;
}

/* The engine starts loading as soon as the policy says which signatures to load. */
static bool begin(struct attempt *attempt, const struct gate *gate, const struct order *order,
                  struct error *err)
{
    if (!attempt_open(attempt, gate, NULL, 1, err) ||
        !bundle_load(attempt, order->policy_path, &order->parameters, err)) {
        return false;
    }
    attempt->run.request.skipped = order->skipped;
    return verifiers_warm_up(attempt, err);
}

static bool take_submission(struct attempt *attempt, const struct order *order, struct error *err)
{
    return submission_take(attempt, &order->paths, err) &&
           secrets_screen_submission(attempt, err) &&
           (!order->receipt_path || reported_import(attempt, order->receipt_path, err));
}

static bool is_same_request(const struct run *earlier, const struct run *repeated)
{
    struct digest before = artifacts_digest(&earlier->artifacts);
    struct digest now = artifacts_digest(&repeated->artifacts);
    return digest_equal(&earlier->request.sha256, &repeated->request.sha256) &&
           digest_equal(&earlier->receipt.report_sha256, &repeated->receipt.report_sha256) &&
           (repeated->request.route == ROUTE_LOCAL_RUN || digest_equal(&before, &now));
}

/* Sets `*out_found` if an earlier call had this one's key, and then gives that call's result. */
static bool find_repeat(const struct attempt *attempt, bool *out_found, struct run *out,
                        struct error *err)
{
    const struct gate *gate = attempt->gate;
    struct run_filter filter = {.idempotency_key = attempt->run.request.idempotency_key,
                                .limit = 1};
    struct run_page page = {0};
    if (filter.idempotency_key && !ledger_list(gate->store, gate->pool, &filter, &page, err)) {
        return false;
    }
    *out_found = page.count > 0;
    if (*out_found && !gate_wait(gate, page.items[0].run_id, NO_DEADLINE, out, err)) {
        return false;
    }
    return !*out_found || is_same_request(out, &attempt->run) ||
           error_set(err, ERROR_USAGE,
                     "the idempotency key \"%s\" was used for a different request, run %s",
                     filter.idempotency_key, out->request.run_id);
}

static bool admit(const struct gate *gate, const struct order *order, enum route route,
                  struct run *out, struct error *err)
{
    AUTO_ATTEMPT attempt = {0};
    bool is_repeat = false;
    if (!begin(&attempt, gate, order, err) || !request_freeze(&attempt, order, route, err) ||
        (route != ROUTE_LOCAL_RUN && !take_submission(&attempt, order, err)) ||
        !find_repeat(&attempt, &is_repeat, out, err)) {
        return false;
    }
    if (is_repeat) {
        return true;
    }
    const struct artifacts *known = route == ROUTE_LOCAL_RUN ? NULL : &attempt.run.artifacts;
    bool ok = release_check_destination(gate, &order->destination, known, err) &&
              proceed(&attempt, order->is_draft, out, err);
    bool lost_the_race = !ok && !attempt.is_recorded && err->code == ERROR_REFUSED;
    return lost_the_race ? find_repeat(&attempt, &is_repeat, out, err) && is_repeat : ok;
}

bool gate_run(const struct gate *gate, const struct order *order, struct run *out,
              struct error *err)
{
    return admit(gate, order, ROUTE_LOCAL_RUN, out, err);
}

bool gate_submit(const struct gate *gate, const struct order *order, struct run *out,
                 struct error *err)
{
    return admit(gate, order, order->receipt_path ? ROUTE_CLIENT_OWNED : ROUTE_INSPECT, out, err);
}

bool gate_scan(const struct gate *gate, const struct order *order, struct run *out,
               struct error *err)
{
    AUTO_ATTEMPT attempt = {0};
    if (!begin(&attempt, gate, order, err) || !take_submission(&attempt, order, err)) {
        return false;
    }
    round_begin(&attempt);
    bool ok = verifiers_run(&attempt, err);
    *out = attempt.run;
    return ok;
}

static bool check_may_start(const struct run *run, struct error *err)
{
    enum state state = run_state(run);
    return state == STATE_DRAFT || state == STATE_APPROVED ||
           error_set(err, ERROR_REFUSED, "run %s is %s, so it cannot be started",
                     run->request.run_id, state_names[state]);
}

bool gate_start(const struct gate *gate, const char *name, struct run *out, struct error *err)
{
    AUTO_ATTEMPT attempt = {0};
    /* Checked again with its workspace held, which only one process can do. */
    if (!ledger_load(gate->store, gate->pool, name, out, err) || !check_may_start(out, err) ||
        !attempt_resume(&attempt, gate, out->request.attempt_id, err) ||
        !check_may_start(&attempt.run, err)) {
        return false;
    }
    const char *objection = frozen_objection(&attempt);
    if (objection) {
        attempt.run.receipt = receipt_blank(objection);
        attempt.run.receipt.end = END_SETUP_FAILED;
        attempt.run.receipt.remedy = "make a new run, or retry this one, for a fresh approval";
        attempt.run.has_receipt = true;
    }
    return finish(&attempt,
                  objection || (verifiers_warm_up(&attempt, err) && carry_out(&attempt, err)), out,
                  err);
}

static bool check_may_retry(const struct run *run, bool is_reconciled, struct error *err)
{
    enum state state = run_state(run);
    if (run->request.route != ROUTE_LOCAL_RUN) {
        return error_set(err, ERROR_USAGE, "run %s was submitted, so there is no job to run again",
                         run->request.run_id);
    }
    if (state_is_active(state) || state_is_releasable(state) || run_outcome(run, ACTION_RELEASE) ||
        state == STATE_ROLLED_BACK || state_is_waiting(state)) {
        return error_set(err, ERROR_USAGE, "run %s is %s%s, so it cannot be retried",
                         run->request.run_id, state_names[state],
                         run_outcome(run, ACTION_RELEASE) ? " and was released" : "");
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
    /* The workspace is the claim on this number. With it held, the newest attempt must still be
     * ours. */
    if (!ledger_hold(gate->store, gate->pool, name, out, err) ||
        !check_may_retry(out, is_reconciled, err) || !run_check_bytes_kept(out, err) ||
        !attempt_open(&attempt, gate, out->request.run_id, out->request.attempt + 1, err) ||
        !ledger_check_newest(gate->store, out, err)) {
        return false;
    }
    struct request *request = &attempt.run.request;
    const char *attempt_id = request->attempt_id;
    *request = out->request;
    request->attempt_id = attempt_id;
    request->attempt++;
    request->was_reconciled = is_reconciled;
    if (!bundle_restore(&attempt, err) || !verifiers_warm_up(&attempt, err)) {
        return false;
    }
    request_stamp(&attempt);
    return proceed(&attempt, false, out, err);
}
