#include "quarantine/lifecycle/pipeline.h"

#include "base/os/interrupt.h"
#include "quarantine/job/job.h"
#include "quarantine/job/secrets.h"
#include "quarantine/verify/decide.h"
#include "quarantine/verify/verify.h"

/* Oracles can take long. What the verifiers found must not be lost if we die meanwhile. */
static bool consult_oracles(struct attempt *attempt, struct error *err)
{
    return !oracles_are_wanted(attempt) ||
           (attempt_save(attempt, err) && oracles_run(attempt, err));
}

/* A job of ours that failed is still `running` on record. A submission needs a first state. */
static bool hold(void *context, struct error *err)
{
    struct attempt *attempt = context;
    bool is_pending =
        !run_ended_badly(&attempt->run) || attempt->run.request.route != ROUTE_LOCAL_RUN;
    return is_pending ? attempt_enter(attempt, STATE_ARTIFACT_PENDING, NULL, err)
                      : attempt_save(attempt, err);
}

/* A job that did not succeed gets no oracles. */
bool pipeline_run_round(struct attempt *attempt, struct error *err)
{
    bool may_pass = !run_ended_badly(&attempt->run);
    round_begin(attempt);
    return verifiers_run(attempt, hold, err) && (!may_pass || consult_oracles(attempt, err));
}

static bool carry_out(struct attempt *attempt, struct error *err)
{
    const struct run *run = &attempt->run;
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

bool pipeline_proceed(struct attempt *attempt, bool is_draft, struct run *out, struct error *err)
{
    bool needs_approval = attempt->policy.approval == APPROVAL_REQUIRED;
    if (attempt->run.request.route != ROUTE_LOCAL_RUN || (!is_draft && !needs_approval)) {
        return pipeline_complete(attempt, out, err);
    }
    run_add_transition(attempt->pool, &attempt->run, STATE_DRAFT, NULL);
    bool ok = secrets_check_request(attempt, err) &&
              attempt_enter(attempt, needs_approval ? STATE_AWAITING_APPROVAL : STATE_DRAFT,
                            "the policy asks for approval before the job runs", err);
    *out = attempt->run;
    return ok;
}

bool pipeline_enqueue(struct attempt *attempt, struct run *out, struct error *err)
{
    bool is_job = attempt->run.request.route == ROUTE_LOCAL_RUN;
    attempt->joins_queue = !is_job || attempt->policy.approval != APPROVAL_REQUIRED;
    bool ok = is_job ? pipeline_proceed(attempt, true, out, err)
                     : attempt_enter(attempt, STATE_ARTIFACT_PENDING, NULL, err);
    *out = attempt->run;
    return ok;
}
