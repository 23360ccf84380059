#include "quarantine/verify/attachments.h"

#include "base/text/text.h"
#include "quarantine/verify/verify.h"

/* A finding that names no file is about them all. */
static const struct finding *find_objection(const struct run *run, const char *path)
{
    LIST_EACH(verification, &run->verifications) {
        LIST_EACH(finding, &verification->findings) {
            if (verdict_blocks(finding->verdict) &&
                (finding->path.count == 0 || text_equal(finding->path.items[0], path))) {
                return finding;
            }
        }
    }
    return NULL;
}

/* A round of its own, under the policy's checks and waivers, in the workspace of the real one. */
static bool inspect(const struct evaluation *evaluation, struct inspector *inspector,
                    const char *folder, struct run *out, struct error *err)
{
    struct gate gate = *evaluation->gate;
    struct evaluation inner = {&gate,
                               evaluation->pool,
                               evaluation->workspace,
                               .blobs = evaluation->blobs,
                               .run = {evaluation->run.request, .receipt = receipt_blank(NULL)},
                               evaluation->policy,
                               evaluation->bundle,
                               evaluation->skipped};
    gate.inspector = gate.inspector ? gate.inspector : inspector;
    inner.policy.has_outputs = false;
    inner.policy.evidence_folder = NULL;
    inner.policy.outputs.count = inner.policy.ignore.count = 0;
    verifiers_warm_up(&inner); /* the inspector's last worker, if it had one, is gone */
    if (!submission_take(&inner, &(struct order){.paths = {&folder, 1}}, err)) {
        return false;
    }
    round_begin(&inner);
    bool ok = verifiers_run(&inner, err);
    *out = inner.run;
    return ok;
}

bool attachments_take(struct evaluation *evaluation, struct inspector *inspector,
                      const char *folder, struct answer *answer, struct artifacts *out,
                      struct error *err)
{
    struct pool *pool = evaluation->pool;
    struct run checked = {0};
    if (answer->attachments.count > 0 && !inspect(evaluation, inspector, folder, &checked, err)) {
        return false;
    }
    LIST_EACH(file, &checked.artifacts) {
        const struct finding *objection = find_objection(&checked, file->path);
        if (objection) {
            findings_add(pool, &answer->findings, RULE_CHECK_ATTACHMENT, NULL,
                         pool_format(pool, "the attachment %s was not kept: %s: %s", file->path,
                                     objection->rule, objection->message));
            answer->verdict = verdict_worst(answer->verdict, VERDICT_UNKNOWN);
        } else if (file->kind == ARTIFACT_FILE) {
            LIST_ADD(pool, out, *file);
        }
    }
    return true;
}
