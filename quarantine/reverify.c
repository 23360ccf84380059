#include "quarantine/reverify.h"

#include "quarantine/policy/bundle.h"
#include "quarantine/verify/decide.h"
#include "quarantine/verify/verify.h"
#include "store/ledger.h"

static bool check_may_reverify(const struct run *run, struct error *err)
{
    enum state state = run_state(run);
    bool has_verdict = state_is_releasable(state) || state == STATE_SUCCEEDED_UNVERIFIED ||
                       state == STATE_ARTIFACT_REJECTED;
    if (!has_verdict || run_is_final(run)) {
        return error_set(err, ERROR_REFUSED, "run %s is %s%s, so it cannot be verified again",
                         run->request.run_id, state_names[state], has_verdict ? " for good" : "");
    }
    return run_check_bytes_kept(run, err);
}

/* From here on the request in memory names the round's policy. The one on record is never
 * rewritten. */
static bool choose_policy(struct attempt *attempt, const char *path, struct error *err)
{
    struct request *request = &attempt->run.request;
    request->skipped = (struct texts){0};
    request->policy = *run_policy(&attempt->run);
    if (!path) {
        return bundle_restore(attempt, err);
    }
    return bundle_replace(attempt, path, err);
}

/* The whole round is one transaction, so a crash leaves the run as it was. */
bool gate_reverify(const struct gate *gate, const char *name, const char *policy_path,
                   struct run *out, struct error *err)
{
    AUTO_ATTEMPT attempt = {0};
    if (!ledger_load(gate->store, gate->pool, name, out, err) || !check_may_reverify(out, err) ||
        !attempt_resume(&attempt, gate, out->request.attempt_id, err) ||
        !check_may_reverify(&attempt.run, err) || !choose_policy(&attempt, policy_path, err) ||
        !verifiers_warm_up(&attempt, err)) {
        return false;
    }
    round_begin(&attempt);
    return verifiers_run(&attempt, err) && oracles_run(&attempt, err) &&
           attempt_conclude(&attempt, err) &&
           ledger_load(gate->store, gate->pool, out->request.attempt_id, out, err);
}
