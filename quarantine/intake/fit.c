#include "quarantine/intake/fit.h"

#include "quarantine/intake/intake.h"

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

const char *intake_difference(struct pool *pool, const struct policy *policy,
                              const struct policy *first, const struct artifacts *artifacts)
{
    const char *demand = find_new_demand(pool, &policy->job, &first->job);
    return demand ? demand : find_unwanted(pool, policy, artifacts);
}
