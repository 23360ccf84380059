#include "quarantine/verify/verify.h"

#include "base/os/clock.h"
#include "base/os/progress.h"
#include "base/text/text.h"

struct intake intake_for_outputs(struct evaluation *evaluation)
{
    if (evaluation->policy.job.secrets.count > 0) {
        progress_hide_names();
    }
    return (struct intake){
        .pool = evaluation->pool,
        .blobs = &evaluation->blobs,
        .ignore = &evaluation->policy.ignore,
        .max_files = evaluation->policy.checks.contract.max_files,
        .max_bytes = evaluation->policy.checks.contract.max_total,
    };
}

bool submission_take(struct evaluation *evaluation, const struct order *order, struct error *err)
{
    struct intake intake = intake_for_outputs(evaluation);
    const struct manifest *delivered = order->delivered;
    bool ok = delivered ? intake_listed(&intake, &delivered->artifacts, err) &&
                              intake_noted(&intake, &delivered->findings, err) &&
                              intake_finish(&intake, err)
                        : intake_submitted(&intake, &order->paths, err);
    if (!ok) {
        return false;
    }
    evaluation->run.artifacts = intake.artifacts;
    evaluation->run.intake = intake.notes;
    return true;
}

/*
 * A link gives its name to other bytes, so oracles judge it under that name. It must also stay
 * within its entry, or report.json could lead to a folder of files that no oracle reads.
 */
static bool stays_in_entry(const struct policy *policy, const struct output *output,
                           const struct artifact *artifact)
{
    AUTO_POOL pool = {0};
    const char *end =
        artifact->kind == ARTIFACT_LINK ? artifact_link_end(&pool, artifact) : artifact->path;
    return end && policy_output_for(policy, end) == output;
}

static void expect(struct evaluation *evaluation, struct round *round,
                   const struct artifact *artifact)
{
    const struct output *output = policy_output_for(&evaluation->policy, artifact->path);
    if (!output) {
        return;
    }
    struct expectation *expectation =
        &round->expectations.items[output - evaluation->policy.outputs.items];
    bool stays = stays_in_entry(&evaluation->policy, output, artifact);
    if (expectation->is_exempt ||
        (stays && artifacts_resolve(&evaluation->run.artifacts, artifact))) {
        LIST_ADD(evaluation->pool, &expectation->paths, artifact->path);
    } else if (stays && text_ends_with(output->path.text, "*")) {
        /* A whole tree has such things in it. Under *.json, they would pose as checked files. */
        LIST_ADD(evaluation->pool, &expectation->carried, artifact->path);
    }
}

void round_begin(struct evaluation *evaluation)
{
    struct pool *pool = evaluation->pool;
    struct run *run = &evaluation->run;
    struct round round = {run_round(run) + 1,
                          clock_now_ms(),
                          evaluation->bundle,
                          evaluation->gate->caller.actor,
                          .evidence_folder = evaluation->policy.evidence_folder,
                          .release_within_ms = evaluation->policy.release_within_ms};
    for (enum family family = 0; family < (enum family)VERIFIER_COUNT; family++) {
        /* A scan promises only what it lists, so there a skipped check is not required. */
        bool is_left_out =
            !evaluation->gate->store && texts_have(&evaluation->skipped, family_names[family]);
        if (!evaluation->policy.checks.is_off[family] && !is_left_out) {
            LIST_ADD(pool, &round.verifiers, family_names[family]);
        }
    }
    LIST_EACH(output, &evaluation->policy.outputs) {
        struct expectation expectation = {.is_exempt = output->oracles.none};
        LIST_EACH(use, &output->oracles) {
            if (!use->advisory) {
                LIST_ADD(pool, &expectation.oracles, use->entry);
            }
        }
        LIST_ADD(pool, &round.expectations, expectation);
    }
    LIST_EACH(artifact, &run->artifacts) {
        expect(evaluation, &round, artifact);
    }
    LIST_ADD(pool, &run->rounds, round);
}

void round_add(struct evaluation *evaluation, struct verification verification)
{
    verification.id = (int64_t)evaluation->run.verifications.count + 1;
    verification.round = run_round(&evaluation->run);
    verification.time = clock_now_ms();
    LIST_ADD(evaluation->pool, &evaluation->run.verifications, verification);
}
