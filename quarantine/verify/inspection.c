#include "quarantine/verify/inspection.h"

#include "base/text/path.h"
#include "quarantine/verify/verify.h"
#include "quarantine/verify/yara.h"
#include "verifiers/client/signatures.h"

bool check_is_wanted(const struct evaluation *evaluation, enum family family)
{
    return !evaluation->policy.checks.is_off[family] &&
           !texts_have(&evaluation->skipped, family_names[family]);
}

const char *policy_signatures(struct pool *pool, const struct policy *policy, const char *folder,
                              const char *override)
{
    const char *own = policy->checks.signatures;
    return override ? override
           : own    ? path_normalize(pool, path_join(pool, folder, own))
                    : default_signatures;
}

static struct inspector *inspector_of(struct evaluation *evaluation)
{
    return evaluation->gate->inspector ? evaluation->gate->inspector : &evaluation->inspector;
}

static struct reuse_scope scope_of(const struct evaluation *evaluation)
{
    const struct request *request = &evaluation->run.request;
    return (struct reuse_scope){evaluation->cache, request_project(request), request->attempt_id,
                                evaluation->bundle.text, evaluation->bundle.sha256};
}

void verifiers_warm_up(struct evaluation *evaluation)
{
    const char *signatures =
        policy_signatures(evaluation->pool, &evaluation->policy, evaluation->bundle.folder,
                          evaluation->gate->signatures);
    struct engine_config config = {check_is_wanted(evaluation, FAMILY_MALWARE) ? signatures : NULL,
                                   evaluation->gate->store_location, &evaluation->workspace};
    struct reuse_scope scope = scope_of(evaluation);
    /* While a job runs there is time to load in any case. */
    scope.ledger = run_state(&evaluation->run) == STATE_RUNNING ? NULL : scope.ledger;
    inspector_start(inspector_of(evaluation), evaluation->pool, &config, &scope);
}

static struct inspection_plan make_plan(struct evaluation *evaluation)
{
    struct inspection_plan plan = {.artifacts = evaluation->run.artifacts,
                                   .limits = evaluation->policy.checks.archives,
                                   .lists_members = evaluation->gate->store != NULL,
                                   .yara_timeout_ms = evaluation->policy.checks.deadline_ms / 2};
    struct error no_account;
    /* Without all of its rules the check gives no account, and is UNKNOWN. */
    if (!check_is_wanted(evaluation, FAMILY_YARA) ||
        !yara_read(evaluation, &plan.yara, &no_account)) {
        plan.yara.count = 0;
    }
    LIST_EACH(artifact, &plan.artifacts) {
        const struct output *output = policy_output_for(&evaluation->policy, artifact->path);
        LIST_ADD(evaluation->pool, &plan.declared_types,
                 output && output->type ? output->type : "");
    }
    for (enum family family = 0; family < (enum family)VERIFIER_COUNT; family++) {
        if (!check_is_wanted(evaluation, family)) {
            LIST_ADD(evaluation->pool, &plan.checks_off, family_names[family]);
        }
    }
    return plan;
}

bool evaluation_needs_worker(const struct evaluation *evaluation)
{
    return !evaluation->run.has_receipt || evaluation->run.artifacts.count > 0;
}

void verifiers_begin(struct evaluation *evaluation)
{
    struct inspector *inspector = inspector_of(evaluation);
    if (!evaluation_needs_worker(evaluation) || inspector->session) {
        return;
    }
    if (!inspector->is_started) {
        verifiers_warm_up(evaluation);
    }
    struct inspection_order order = {make_plan(evaluation), &evaluation->blobs,
                                     scope_of(evaluation), evaluation->policy.checks.deadline_ms};
    inspector_begin(inspector, evaluation->pool, &order);
}

bool evaluation_inspect(struct evaluation *evaluation, struct inspection *out, struct error *err)
{
    verifiers_begin(evaluation);
    return inspector_finish(inspector_of(evaluation), out, err);
}
