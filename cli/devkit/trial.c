#include "cli/devkit/trial.h"

#include "quarantine/policy/bundle.h"
#include "quarantine/verify/verify.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

bool trial_inspect(struct attempt *attempt, const struct texts *paths, struct error *err)
{
    attempt->run.request.route = ROUTE_INSPECT;
    attempt->policy.checks.is_off[FAMILY_MALWARE] = true;
    verifiers_warm_up(attempt);
    if (paths && !submission_take(attempt, &(struct order){.paths = *paths}, err)) {
        return false;
    }
    round_begin(attempt);
    return verifiers_run(attempt, NULL, err);
}

bool trial_consult(struct attempt *attempt, struct error *err)
{
    struct run *run = &attempt->run;
    struct texts verifiers = LIST_LAST(&run->rounds)->verifiers;
    round_begin(attempt);
    LIST_LAST(&run->rounds)->verifiers = verifiers;
    for (size_t i = 0, count = run->verifications.count; i < count; i++) {
        struct verification earlier = run->verifications.items[i];
        if (earlier.kind == CHECK_VERIFIER && earlier.round == run_round(run) - 1) {
            round_add(attempt, earlier);
        }
    }
    return oracles_run(attempt, err);
}

bool trial_describe(struct attempt *attempt, const char **plugin, struct answer *out,
                    struct error *err)
{
    char path[PATH_MAX];
    if (strpbrk(*plugin, "/.")) {
        if (!realpath(*plugin, path)) {
            error_record_errno(err, "cannot read the plugin %s", *plugin);
            return error_blame(err, ERROR_INPUT);
        }
        *plugin = pool_text(attempt->pool, path);
    }
    return bundle_describe_plugin(attempt, *plugin, out, err);
}
