#include "quarantine/verify/contract.h"

#include "base/text/path.h"
#include "base/text/units.h"

static void check_artifact(struct pool *pool, const struct output *output,
                           const struct artifact *artifact, struct findings *out)
{
    if (!output) {
        findings_add(pool, out, RULE_CONTRACT_UNDECLARED, artifact->path, NULL);
    } else if (output->type && artifact->kind == ARTIFACT_LINK) {
        findings_add(pool, out, RULE_CONTRACT_LINK, artifact->path, NULL);
    } else if (output->max_size > 0 && artifact->size > output->max_size) {
        findings_add(pool, out, RULE_CONTRACT_TOO_LARGE, artifact->path,
                     pool_format(pool, "it is %s, and the policy allows %s",
                                 size_format(artifact->size).text,
                                 size_format(output->max_size).text));
    }
}

/* An empty folder or a dangling link called report.json is not the report. */
static bool is_present(const struct output *output, const struct artifacts *artifacts)
{
    bool wants_a_file =
        output->type || output->oracles.count > 0 || path_extension(output->path.text)[0];
    LIST_EACH(artifact, artifacts) {
        if (glob_matches(&output->path, artifact->path) &&
            (!wants_a_file || artifacts_resolve(artifacts, artifact))) {
            return true;
        }
    }
    return false;
}

struct texts contract_shadowed(struct pool *pool, const struct policy *policy,
                               const struct artifacts *artifacts)
{
    struct texts lines = {0};
    LIST_EACH(output, &policy->outputs) {
        const struct artifact *named = artifacts_find(artifacts, output->path.text);
        const struct output *applied = named ? policy_output_for(policy, named->path) : NULL;
        if (applied && applied != output) {
            LIST_ADD(
                pool, &lines,
                pool_format(pool,
                            "the policy's entry for %s: \"%s\" matches first, and applies instead",
                            named->path, applied->path.text));
        }
    }
    return lines;
}

void contract_check(struct pool *pool, const struct policy *policy,
                    const struct artifacts *artifacts, struct findings *out)
{
    for (size_t i = 0; policy->has_outputs && i < artifacts->count; i++) {
        const struct artifact *artifact = &artifacts->items[i];
        check_artifact(pool, policy_output_for(policy, artifact->path), artifact, out);
    }
    for (size_t i = 0; policy->evidence_folder && i < artifacts->count; i++) {
        const char *path = artifacts->items[i].path;
        if (path_is_within(path, policy->evidence_folder) ||
            path_is_within(policy->evidence_folder, path)) {
            findings_add(pool, out, RULE_CONTRACT_UNDECLARED, path,
                         "it lies where release_evidence puts the oracles' attachments");
        }
    }
    LIST_EACH(output, &policy->outputs) {
        if (!output->optional && !is_present(output, artifacts)) {
            findings_add(pool, out, RULE_CONTRACT_MISSING, output->path.text, NULL);
        }
    }
}
