#include "cli/devkit/trial.h"

#include "quarantine/verify/bundle.h"
#include "quarantine/verify/verify.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

bool trial_inspect(struct evaluation *evaluation, const struct texts *paths, struct error *err)
{
    evaluation->run.request.route = ROUTE_INSPECT;
    evaluation->policy.checks.is_off[FAMILY_MALWARE] = true;
    verifiers_warm_up(evaluation);
    if (paths && !submission_take(evaluation, &(struct order){.paths = *paths}, err)) {
        return false;
    }
    round_begin(evaluation);
    return verifiers_run(evaluation, err);
}

bool trial_run_oracles(struct evaluation *evaluation, struct error *err)
{
    struct run *run = &evaluation->run;
    struct texts verifiers = LIST_LAST(&run->rounds)->verifiers;
    round_begin(evaluation);
    LIST_LAST(&run->rounds)->verifiers = verifiers;
    for (size_t i = 0, count = run->verifications.count; i < count; i++) {
        struct verification earlier = run->verifications.items[i];
        if (earlier.kind == CHECK_VERIFIER && earlier.round == run_round(run) - 1) {
            round_add(evaluation, earlier);
        }
    }
    return oracles_run(evaluation, NULL, err);
}

bool trial_describe(struct evaluation *evaluation, const char **plugin, struct answer *out,
                    struct error *err)
{
    char path[PATH_MAX];
    if (!oracle_is_shipped(*plugin)) {
        if (!realpath(*plugin, path)) {
            error_record_errno(err, "cannot read the plugin %s", *plugin);
            return error_blame(err, ERROR_INPUT);
        }
        *plugin = pool_text(evaluation->pool, path);
    }
    return bundle_describe_plugin(evaluation, *plugin, out, err);
}
