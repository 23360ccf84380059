#include "quarantine/lifecycle/orders.h"

#include "base/os/clock.h"
#include "quarantine/job/secrets.h"
#include "quarantine/lifecycle/permission.h"
#include "quarantine/lifecycle/pipeline.h"
#include "quarantine/lifecycle/reported_receipt.h"
#include "quarantine/lifecycle/request.h"
#include "quarantine/release/publisher.h"
#include "quarantine/release/release.h"
#include "quarantine/verify/bundle.h"
#include "quarantine/verify/verify.h"
#include "store/ledger/ledger.h"

static bool take_submission(struct evaluation *evaluation, const struct order *order,
                            struct error *err)
{
    return submission_take(evaluation, order, err) && secrets_screen_submission(evaluation, err) &&
           (!order_has_receipt(order) || reported_import(evaluation, order, err));
}

static bool is_same_request(const struct run *earlier, const struct run *repeated)
{
    struct digest before = artifacts_digest(&earlier->artifacts);
    struct digest now = artifacts_digest(&repeated->artifacts);
    return digest_equal(&earlier->request.sha256, &repeated->request.sha256) &&
           digest_equal(&earlier->receipt.report_sha256, &repeated->receipt.report_sha256) &&
           (repeated->request.route == ROUTE_LOCAL_RUN || digest_equal(&before, &now));
}

/* Sets `*out_found` if an earlier call had this one's key, and then gives that call's run. */
static bool find_repeat(const struct attempt *attempt, bool *out_found, struct run *out,
                        struct error *err)
{
    const char *run_id = NULL;
    if (!attempt_find_by_key(attempt, &run_id, err) ||
        (run_id &&
         !gate_load(attempt->evaluation.gate, attempt->evaluation.pool, run_id, out, err))) {
        return false;
    }
    *out_found = run_id != NULL;
    return !run_id || is_same_request(out, attempt->run) ||
           error_set(err, ERROR_CONFLICT,
                     "the idempotency key \"%s\" was used for a different request, run %s",
                     attempt->run->request.idempotency_key, run_id);
}

bool order_admit(struct attempt *attempt, const struct order *order, bool is_job, order_step *step,
                 struct run *out, struct error *err)
{
    enum route route = is_job                     ? ROUTE_LOCAL_RUN
                       : order_has_receipt(order) ? ROUTE_CLIENT_OWNED
                                                  : ROUTE_INSPECT;
    bool is_repeat = false;
    if (!permission_check_role(&attempt->evaluation.gate->caller, is_job ? RUNNERS : SUBMITTERS,
                               err) ||
        !request_freeze(&attempt->evaluation, order, route, err) ||
        (!is_job && !take_submission(&attempt->evaluation, order, err)) ||
        !find_repeat(attempt, &is_repeat, out, err)) {
        return false;
    }
    bool ok = is_repeat || step(attempt, order, out, err);
    bool lost_the_race = !ok && !attempt_is_recorded(attempt) && err->code == ERROR_REFUSED;
    return lost_the_race ? find_repeat(attempt, &is_repeat, out, err) && is_repeat : ok;
}

static bool load_policy(struct evaluation *evaluation, const struct order *order, struct error *err)
{
    evaluation->skipped = evaluation->run.request.skipped = order->skipped;
    return bundle_load(evaluation, order->policy_path, &order->parameters, err);
}

static bool go_ahead(struct attempt *attempt, const struct order *order, struct run *out,
                     struct error *err)
{
    const struct run *run = attempt->run;
    const struct artifacts *known = run->request.route == ROUTE_LOCAL_RUN ? NULL : &run->artifacts;
    LIST_EACH(name, &order->destination.publish) {
        if (!publisher_find(attempt->evaluation.pool, &attempt->evaluation.policy, "", *name,
                            &(struct publisher){0}, err)) {
            return false;
        }
    }
    return release_check_target(attempt->evaluation.gate, &order->destination, known, err) &&
           pipeline_proceed(attempt, order->is_draft, out, err);
}

static bool see_through(const struct gate *gate, const struct order *order, bool is_job,
                        struct run *out, struct error *err)
{
    AUTO_ATTEMPT attempt = {0};
    if (!attempt_open(&attempt, gate, NULL, 1, err) ||
        !load_policy(&attempt.evaluation, order, err)) {
        return false;
    }
    if (!is_job) {
        verifiers_warm_up(&attempt.evaluation);
    }
    return order_admit(&attempt, order, is_job, go_ahead, out, err) &&
           (attempt_is_recorded(&attempt) ||
            gate_wait(gate, out->request.attempt_id, (struct wait_options){NO_DEADLINE}, out, err));
}

bool gate_run(const struct gate *gate, const struct order *order, struct run *out,
              struct error *err)
{
    return see_through(gate, order, true, out, err);
}

bool gate_submit(const struct gate *gate, const struct order *order, struct run *out,
                 struct error *err)
{
    return see_through(gate, order, false, out, err);
}

bool gate_scan(const struct gate *gate, const struct order *order, struct run *out,
               struct error *err)
{
    AUTO_EVALUATION evaluation = {0};
    if (!evaluation_open(&evaluation, gate, err) || !load_policy(&evaluation, order, err)) {
        return false;
    }
    evaluation.cache = gate->scan_cache;
    verifiers_warm_up(&evaluation);
    if (!bundle_gather_yara(&evaluation, order->policy_path, err) ||
        !take_submission(&evaluation, order, err)) {
        return false;
    }
    round_begin(&evaluation);
    bool ok = verifiers_run(&evaluation, err);
    struct error costs_only_time;
    if (gate->scan_cache && ledger_begin(gate->scan_cache, &costs_only_time)) {
        ledger_end(gate->scan_cache,
                   cache_put(gate->scan_cache, &evaluation.to_cache, &costs_only_time),
                   &costs_only_time);
    }
    *out = evaluation.run;
    return ok;
}
