#include "quarantine/verify/inspection.h"

#include "base/text/path.h"
#include "quarantine/verify/verify.h"
#include "verifiers/client/signatures.h"

bool check_is_wanted(const struct attempt *attempt, enum family family)
{
    return !attempt->policy.checks.is_off[family] &&
           !texts_have(&attempt->run.request.skipped, family_names[family]);
}

const char *policy_signatures(struct pool *pool, const struct policy *policy, const char *folder,
                              const char *override)
{
    const char *own = policy->checks.signatures;
    return override ? override
           : own    ? path_normalize(pool, path_join(pool, folder, own))
                    : default_signatures;
}

static struct inspector *inspector_of(struct attempt *attempt)
{
    return attempt->gate->inspector ? attempt->gate->inspector : &attempt->inspector;
}

static struct reuse_scope scope_of(const struct attempt *attempt)
{
    const struct request *request = &attempt->run.request;
    const struct store *store = attempt->gate->store;
    return (struct reuse_scope){store && !attempt->is_second_look ? store->ledger : NULL,
                                request_project(request), request->attempt_id, request->policy.text,
                                request->policy.sha256};
}

void verifiers_warm_up(struct attempt *attempt)
{
    const char *signatures =
        policy_signatures(attempt->pool, &attempt->policy, attempt->run.request.policy.folder,
                          attempt->gate->signatures);
    struct engine_config config = {check_is_wanted(attempt, FAMILY_MALWARE) ? signatures : NULL,
                                   attempt->gate->store_location, &attempt->workspace};
    struct reuse_scope scope = scope_of(attempt);
    /* While a job runs there is time to load in any case. */
    scope.ledger = run_state(&attempt->run) == STATE_RUNNING ? NULL : scope.ledger;
    inspector_start(inspector_of(attempt), attempt->pool, &config, &scope);
}

static struct inspection_plan make_plan(const struct attempt *attempt)
{
    struct inspection_plan plan = {.artifacts = attempt->run.artifacts,
                                   .limits = attempt->policy.checks.archives};
    LIST_EACH(artifact, &plan.artifacts) {
        const struct output *output = policy_output_for(&attempt->policy, artifact->path);
        LIST_ADD(attempt->pool, &plan.declared_types, output && output->type ? output->type : "");
    }
    for (enum family family = 0; family < (enum family)VERIFIER_COUNT; family++) {
        if (!check_is_wanted(attempt, family)) {
            LIST_ADD(attempt->pool, &plan.checks_off, family_names[family]);
        }
    }
    return plan;
}

bool attempt_inspect(struct attempt *attempt, chore *meanwhile, struct inspection *out,
                     struct error *err)
{
    struct inspection_order order = {make_plan(attempt), &attempt->blobs,
                                     scope_of(attempt),  attempt->policy.checks.deadline_ms,
                                     meanwhile,          attempt};
    if (!inspector_of(attempt)->is_started) {
        verifiers_warm_up(attempt);
    }
    return inspector_run(inspector_of(attempt), attempt->pool, &order, out, err);
}
