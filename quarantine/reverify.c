#include "quarantine/reverify.h"

#include "quarantine/intake/intake.h"
#include "quarantine/policy/bundle.h"
#include "quarantine/review.h"
#include "quarantine/verify/decide.h"
#include "quarantine/verify/verify.h"
#include "store/ledger.h"

static bool check_may_reverify(const struct gate *gate, const struct run *run, struct error *err)
{
    enum state state = run_state(run);
    bool has_verdict = state_is_releasable(state) || state == STATE_SUCCEEDED_UNVERIFIED ||
                       state == STATE_ARTIFACT_REJECTED;
    if (!has_verdict || run_is_final(run)) {
        return error_set(err, ERROR_REFUSED, "run %s is %s%s, so it cannot be verified again",
                         run->request.run_id, state_names[state], has_verdict ? " for good" : "");
    }
    return ledger_check_newest(gate->store, run, err) && run_check_bytes_kept(run, err);
}

static const char *find_new_demand(struct pool *pool, const struct job_policy *job,
                                   const struct job_policy *first)
{
    struct texts screened = {0};
    LIST_EACH(secret, &first->secrets) {
        LIST_ADD(pool, &screened, secret->name);
    }
    LIST_EACH(secret, &job->secrets) {
        if (!texts_have(&screened, secret->name)) {
            return pool_format(pool, "declares the secret %s", secret->name);
        }
    }
    LIST_EACH(input, &job->inputs) {
        if (!texts_have(&first->inputs, *input)) {
            return pool_format(pool, "adds the input %s", *input);
        }
    }
    return NULL;
}

static const char *find_unwanted(struct pool *pool, const struct policy *policy,
                                 const struct artifacts *artifacts)
{
    int64_t total = 0;
    LIST_EACH(artifact, artifacts) {
        if (intake_ignores(&policy->ignore, artifact)) {
            return pool_format(pool, "ignores %s", artifact->path);
        }
        total += artifact_has_bytes(artifact) ? artifact->size : 0;
    }
    if ((int64_t)artifacts->count > policy->checks.contract.max_files) {
        return "allows fewer files";
    }
    return total > policy->checks.contract.max_total ? "allows fewer bytes" : NULL;
}

/* Some of a policy acts only as files are taken in. A round must not seem to have applied that. */
static bool check_same_intake(struct attempt *attempt, const char *path, const struct policy *first,
                              struct error *err)
{
    const char *difference = find_new_demand(attempt->pool, &attempt->policy.job, &first->job);
    if (!difference) {
        difference = find_unwanted(attempt->pool, &attempt->policy, &attempt->run.artifacts);
    }
    if (difference) {
        error_record(err, ERROR_USAGE, "%s %s, which can only be applied as files are taken in",
                     path, difference);
        return error_advise(err, "make a new run with that policy");
    }
    return true;
}

/* From here on the request in memory names the round's policy. The one on record is never
 * rewritten. */
static bool choose_policy(struct attempt *attempt, const char *path, struct error *err)
{
    struct request *request = &attempt->run.request;
    struct policy first;
    /* Another policy can let a run out as a review can. */
    if (path &&
        (!review_check_actor(attempt->gate, &attempt->run, err) ||
         !bundle_read_round(attempt->pool, &attempt->blobs, &attempt->run, 0, &first, err))) {
        return false;
    }
    request->skipped = (struct texts){0};
    request->policy = *run_policy(&attempt->run);
    if (!path) {
        return bundle_restore(attempt, err);
    }
    return bundle_replace(attempt, path, err) && check_same_intake(attempt, path, &first, err);
}

/* The whole round is one transaction, so a crash leaves the run as it was. */
bool gate_reverify(const struct gate *gate, const char *name, const char *policy_path,
                   struct run *out, struct error *err)
{
    AUTO_ATTEMPT attempt = {0};
    if (!ledger_load(gate->store, gate->pool, name, out, err) ||
        !check_may_reverify(gate, out, err) ||
        !attempt_resume(&attempt, gate, out->request.attempt_id, err) ||
        !check_may_reverify(gate, &attempt.run, err) ||
        !choose_policy(&attempt, policy_path, err)) {
        return false;
    }
    attempt.is_second_look = true;
    verifiers_warm_up(&attempt);
    round_begin(&attempt);
    return verifiers_run(&attempt, NULL, err) && oracles_run(&attempt, err) &&
           attempt_conclude(&attempt, err) &&
           ledger_load(gate->store, gate->pool, out->request.attempt_id, out, err);
}
