#include "quarantine/lifecycle/pipeline.h"

#include "base/os/interrupt.h"
#include "quarantine/job/job.h"
#include "quarantine/job/secrets.h"
#include "quarantine/verify/decide.h"
#include "quarantine/verify/verify.h"

static bool save(void *attempt, struct error *err)
{
    return attempt_save(attempt, err);
}

/* Oracles can take long. What the verifiers found must not be lost if we die meanwhile. */
static bool consult_oracles(struct attempt *attempt, struct error *err)
{
    return !oracles_are_wanted(&attempt->evaluation) ||
           (attempt_save(attempt, err) &&
            oracles_run(&attempt->evaluation, &(struct observer){save, attempt}, err));
}

/* A job of ours that failed is still `running` on record. A submission needs a first state. */
static bool record_round(struct attempt *attempt, struct error *err)
{
    bool is_pending =
        !run_ended_badly(attempt->run) || attempt->run->request.route != ROUTE_LOCAL_RUN;
    return is_pending ? attempt_enter(attempt, STATE_ARTIFACT_PENDING, NULL, err)
                      : attempt_save(attempt, err);
}

/* A job that did not succeed gets no oracles. The ledger is written while the worker scans. */
bool pipeline_run_round(struct attempt *attempt, struct error *err)
{
    bool may_pass = !run_ended_badly(attempt->run);
    round_begin(&attempt->evaluation);
    verifiers_begin(&attempt->evaluation);
    if (!record_round(attempt, err)) {
        return false;
    }
    if (!verifiers_run(&attempt->evaluation, err)) {
        attempt_save(attempt, &(struct error){0}); /* for any FAIL that had arrived */
        return false;
    }
    return !may_pass || consult_oracles(attempt, err);
}

static bool carry_out(struct attempt *attempt, struct error *err)
{
    const struct run *run = attempt->run;
    bool has_job_to_run = run->request.route == ROUTE_LOCAL_RUN && !run->has_receipt;
    if (has_job_to_run && !job_execute(attempt, err)) {
        return false;
    }
    bool is_blocked = run->request.route == ROUTE_LOCAL_RUN && run->receipt.end == END_SETUP_FAILED;
    return is_blocked || pipeline_run_round(attempt, err);
}

/* Whatever stops the work, a run that is on record is left in a state that tells the truth. */
bool pipeline_complete(struct attempt *attempt, struct run *out, struct error *err)
{
    bool ok = carry_out(attempt, err);
    if (!ok && attempt_is_recorded(attempt) && err->code == ERROR_CANCELLED) {
        interrupt_clear();
        ok = attempt_enter(attempt, STATE_CANCEL_REQUESTED, "it was interrupted", err);
    }
    ok = ok && attempt_conclude(attempt, err);
    *out = *attempt->run;
    if (!ok && attempt_is_recorded(attempt)) {
        error_record_context(err, "run %s", attempt->run->request.run_id);
    }
    return ok;
}

bool pipeline_proceed(struct attempt *attempt, bool is_draft, struct run *out, struct error *err)
{
    bool needs_approval = attempt->evaluation.policy.approval == APPROVAL_REQUIRED;
    if (attempt->run->request.route != ROUTE_LOCAL_RUN || (!is_draft && !needs_approval)) {
        return pipeline_complete(attempt, out, err);
    }
    run_add_transition(attempt->evaluation.pool, attempt->run, STATE_DRAFT, NULL);
    bool ok = secrets_check_request(&attempt->evaluation, err) &&
              attempt_enter(attempt, needs_approval ? STATE_AWAITING_APPROVAL : STATE_DRAFT,
                            "the policy asks for approval before the job runs", err);
    *out = *attempt->run;
    return ok;
}

bool pipeline_enqueue(struct attempt *attempt, struct run *out, struct error *err)
{
    bool is_job = attempt->run->request.route == ROUTE_LOCAL_RUN;
    if (is_job && attempt->evaluation.policy.approval == APPROVAL_REQUIRED) {
        return pipeline_proceed(attempt, true, out, err);
    }
    bool ok = (!is_job || secrets_check_request(&attempt->evaluation, err)) &&
              attempt_enqueue(attempt, is_job ? STATE_DRAFT : STATE_ARTIFACT_PENDING, err);
    *out = *attempt->run;
    return ok;
}
