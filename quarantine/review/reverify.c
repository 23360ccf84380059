#include "quarantine/review/reverify.h"

#include "quarantine/intake/fit.h"
#include "quarantine/lifecycle/permission.h"
#include "quarantine/lifecycle/pipeline.h"
#include "quarantine/review/review.h"
#include "quarantine/verify/bundle.h"
#include "quarantine/verify/decide.h"
#include "quarantine/verify/verify.h"
#include "store/ledger/ledger.h"

bool reverify_check_allowed(const struct gate *gate, const struct run *run, struct error *err)
{
    enum state state = run_state(run);
    bool has_verdict = state_is_releasable(state) || state == STATE_SUCCEEDED_UNVERIFIED ||
                       state == STATE_ARTIFACT_REJECTED;
    if (!review_check_shown(gate, run, err)) {
        return false;
    }
    if (!has_verdict || run_is_final(run)) {
        return error_set(err, ERROR_REFUSED, "run %s is %s%s, so it cannot be verified again",
                         run->request.run_id, state_names[state], has_verdict ? " for good" : "");
    }
    return ledger_check_newest(gate->store->ledger, run, err) && run_check_bytes_kept(run, err);
}

bool reverify_use_policy(struct evaluation *evaluation, const char *path, struct error *err)
{
    struct policy first;
    if (!bundle_read_round(evaluation->pool, &evaluation->blobs, &evaluation->run, 0, &first,
                           err) ||
        !bundle_replace(evaluation, path, err)) {
        return false;
    }
    const char *difference = intake_difference(evaluation->pool, &evaluation->policy, &first,
                                               &evaluation->run.artifacts);
    if (difference) {
        error_record(err, ERROR_USAGE, "%s %s, which can only be applied as files are taken in",
                     path, difference);
        return error_advise(err, "make a new run with that policy");
    }
    return true;
}

/* Without a path, the newest round's policy stays. Another can let a run out as a review can. */
static bool choose_policy(struct attempt *attempt, const char *path, struct error *err)
{
    return !path || (review_check_actor(attempt->evaluation.gate, attempt->run, err) &&
                     reverify_use_policy(&attempt->evaluation, path, err));
}

/* Whatever cuts it short, what it has found counts, and the earlier round no longer does. */
static bool run_and_conclude(struct attempt *attempt, struct error *err)
{
    if (pipeline_run_round(attempt, err) && attempt_conclude(attempt, err)) {
        return true;
    }
    struct error left_to_recovery;
    if (run_state(attempt->run) == STATE_ARTIFACT_PENDING) {
        attempt_conclude(attempt, &left_to_recovery);
    }
    return false;
}

bool gate_reverify(const struct gate *gate, const char *name, const char *policy_path,
                   struct run *out, struct error *err)
{
    AUTO_ATTEMPT attempt = {0};
    if (!permission_check_role(&gate->caller, REVIEWERS, err) ||
        !gate_load(gate, gate->pool, name, out, err) || !reverify_check_allowed(gate, out, err) ||
        !attempt_resume(&attempt, gate, out->request.attempt_id, err) ||
        !reverify_check_allowed(gate, attempt.run, err) ||
        !choose_policy(&attempt, policy_path, err) || !attempt_fetch(&attempt, err)) {
        return false;
    }
    attempt.evaluation.skipped = (struct texts){0};
    attempt.evaluation.cache = NULL;
    verifiers_warm_up(&attempt.evaluation);
    return run_and_conclude(&attempt, err) &&
           gate_load(gate, gate->pool, out->request.attempt_id, out, err);
}
