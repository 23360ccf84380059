#include "quarantine/job/secrets.h"

#include "base/os/fd.h"
#include "base/text/redactor.h"
#include "base/text/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    SHORTEST_SECRET = 4
};

bool secret_check_value(const char *name, const char *value, struct error *err)
{
    return strlen(value) >= SHORTEST_SECRET ||
           error_set(err, ERROR_INPUT,
                     "the secret %s is shorter than %d bytes, so it cannot be redacted", name,
                     SHORTEST_SECRET);
}

static bool check_blob(const struct evaluation *evaluation, const struct redactor *redactor,
                       const struct digest *digest, const char *what, struct error *err)
{
    AUTO_CLOSE int fd = -1;
    struct redaction search = {.redactor = redactor};
    char chunk[FD_CHUNK_SIZE];
    if (!blobs_open(&evaluation->blobs, digest, &fd, err)) {
        return false;
    }
    for (ssize_t got = 0; (got = fd_read(fd, chunk, sizeof(chunk))) > 0;) {
        redaction_feed(&search, chunk, (size_t)got, NULL);
    }
    redaction_finish(&search, NULL);
    if (search.count > 0) {
        error_record(err, ERROR_INPUT, "%s holds the value of the secret %s, and would be stored",
                     what, search.first_name);
        return error_advise(err, "take it out; the job finds it in $%s", search.first_name);
    }
    return true;
}

static bool check_request(const struct evaluation *evaluation, const struct redactor *redactor,
                          struct error *err)
{
    const struct request *request = &evaluation->run.request;
    const struct artifacts *const lists[] = {&request->inputs, &evaluation->bundle.files};
    const char *record = codec_dump(evaluation->pool, &request_codec, request);
    struct digest digest;
    bool ok = blobs_stage_bytes(&evaluation->blobs, record, strlen(record), &digest, err) &&
              check_blob(evaluation, redactor, &digest, "the command line", err) &&
              check_blob(evaluation, redactor, &evaluation->bundle.text, "the policy", err);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        LIST_EACH(file, lists[i]) {
            ok = ok && (!artifact_has_bytes(file) ||
                        check_blob(evaluation, redactor, &file->sha256, file->path, err));
        }
    }
    return ok;
}

bool secret_from_environment(struct pool *pool, const char *name, struct pairs *secrets,
                             struct error *err)
{
    const char *value = getenv(name);
    if (!value || !*value) {
        return error_set(err, ERROR_INPUT,
                         "the policy declares the secret %s, which is not set in the environment",
                         name);
    }
    pairs_set(pool, secrets, name, value);
    return secret_check_value(name, value, err);
}

bool secrets_from_environment(struct evaluation *evaluation, struct pairs *secrets,
                              struct error *err)
{
    LIST_EACH(secret, &evaluation->policy.job.secrets) {
        if (secret->issue.count == 0 &&
            !secret_from_environment(evaluation->pool, secret->name, secrets, err)) {
            return false;
        }
    }
    return secrets->count == 0 ||
           check_request(evaluation, redactor_new(evaluation->pool, secrets), err);
}

static struct pairs secrets_at_hand(const struct evaluation *evaluation, struct texts *out_unset)
{
    struct pairs known = {0};
    LIST_EACH(secret, &evaluation->policy.job.secrets) {
        const char *value = getenv(secret->name);
        if (value && strlen(value) >= SHORTEST_SECRET) {
            pairs_set(evaluation->pool, &known, secret->name, value);
        } else {
            LIST_ADD(evaluation->pool, out_unset, secret->name);
        }
    }
    return known;
}

bool secrets_check_request(struct evaluation *evaluation, struct error *err)
{
    struct pairs known = secrets_at_hand(evaluation, &(struct texts){0});
    return known.count == 0 ||
           check_request(evaluation, redactor_new(evaluation->pool, &known), err);
}

static void screen_names(struct pool *pool, const struct redactor *redactor,
                         struct artifact *artifact, struct findings *findings)
{
    const char *path = redactor_apply(redactor, pool, artifact->path);
    const char *target = artifact->target ? redactor_apply(redactor, pool, artifact->target) : NULL;
    if (!text_equal(path, artifact->path) || !text_equal(target, artifact->target)) {
        findings_add(pool, findings, RULE_SECRET_DECLARED, path,
                     "this name or target holds the value of a declared secret");
        artifact->path = path;
        artifact->target = target;
        artifact->purged = true;
    }
}

static void redact_findings(struct pool *pool, const struct redactor *redactor,
                            struct findings *findings)
{
    LIST_EACH(finding, findings) {
        finding->message = redactor_apply(redactor, pool, finding->message);
        LIST_EACH(name, &finding->path) {
            *name = redactor_apply(redactor, pool, *name);
        }
    }
}

static bool inspect(struct evaluation *evaluation, const struct inspection_plan *plan,
                    struct inspection *out, struct error *err)
{
    AUTO_INSPECTOR inspector = {0};
    struct inspection_order order = {*plan, &evaluation->blobs,
                                     .timeout_ms = evaluation->policy.checks.deadline_ms};
    struct engine_config config = {NULL, evaluation->gate->store_location, &evaluation->workspace};
    inspector_start(&inspector, evaluation->pool, &config, &order.scope);
    inspector_begin(&inspector, evaluation->pool, &order);
    return inspector_finish(&inspector, out, err);
}

/*
 * Screening cannot be done again once the values are gone, so what kept it from finishing stays
 * with the run, like what it found. Returns whether it finished.
 */
static bool keep_findings(struct pool *pool, const struct findings *found,
                          struct artifact *artifact, struct findings *kept)
{
    bool is_complete = true;
    LIST_EACH(finding, found) {
        bool is_leak = finding_is(finding, RULE_SECRET_DECLARED);
        bool is_gap = finding_is(finding, RULE_CHECK_INCOMPLETE);
        if (is_leak || is_gap) {
            LIST_ADD(pool, kept, *finding);
        }
        artifact->purged |= is_leak;
        is_complete &= !is_gap;
    }
    return is_complete;
}

bool secrets_screen(struct evaluation *evaluation, const struct pairs *secrets,
                    struct artifacts *artifacts, struct intake_notes *notes, struct error *err)
{
    struct pool *pool = evaluation->pool;
    struct inspection_plan plan = {*artifacts, .limits = evaluation->policy.checks.archives,
                                   .secrets = *secrets};
    struct inspection inspection;
    if (secrets->count == 0) {
        return true;
    }
    if (!inspect(evaluation, &plan, &inspection, err)) {
        return false;
    }
    findings_add_all(pool, &notes->findings, &inspection.failure);

    const struct redactor *redactor = redactor_new(pool, secrets);
    for (size_t i = 0; i < artifacts->count; i++) {
        struct artifact *artifact = &artifacts->items[i];
        bool is_complete =
            keep_findings(pool, &inspection.files[i].findings, artifact, &notes->findings) &&
            inspection.failure.count == 0;
        struct error found;
        if (!is_complete && artifact_has_bytes(artifact) &&
            !check_blob(evaluation, redactor, &artifact->sha256, "it", &found)) {
            findings_add(pool, &notes->findings, RULE_SECRET_DECLARED, artifact->path, NULL);
            artifact->purged = true;
        }
        screen_names(pool, redactor, artifact, &notes->findings);
    }
    redact_findings(pool, redactor, &notes->findings);
    artifacts_sort(artifacts);
    return true;
}

bool secrets_screen_submission(struct evaluation *evaluation, struct error *err)
{
    struct run *run = &evaluation->run;
    struct pairs known = secrets_at_hand(evaluation, &run->intake.unscreened);
    return secrets_check_request(evaluation, err) &&
           secrets_screen(evaluation, &known, &run->artifacts, &run->intake, err);
}
