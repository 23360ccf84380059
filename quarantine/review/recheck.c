#include "quarantine/review/recheck.h"

#include "base/data/map.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "quarantine/lifecycle/attempt.h"
#include "quarantine/lifecycle/frozen.h"
#include "quarantine/review/reverify.h"
#include "quarantine/verify/adjust.h"
#include "quarantine/verify/bundle.h"
#include "quarantine/verify/verify.h"
#include "quarantine/verify/yara.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

static const enum family matchers[] = {FAMILY_MALWARE, FAMILY_YARA};

/* The service's file that the run's policy came from, unless a reviewer has given it another. */
static const char *installed_policy(const struct gate *gate, const struct run *run)
{
    const struct request *request = &run->request;
    const char *folder =
        project_policy_folder(gate->pool, gate->policies, request_project(request));
    bool is_ours = request->project || text_equal(request->policy.folder, folder);
    LIST_EACH(source, &request->sources) {
        if (is_ours && text_equal(source->name, "policy") &&
            text_equal(run_policy(run)->name, request->policy.name)) {
            const char *path = path_join(gate->pool, folder, path_base(source->path));
            return access(path, F_OK) == 0 ? path : NULL;
        }
    }
    return NULL;
}

static bool was_checked_with(const struct evaluation *evaluation, enum family family,
                             const char *evidence, const char *sha256)
{
    const struct verification *last = run_verifier(&evaluation->run, family);
    return evaluation->policy.checks.is_off[family] ||
           (last && sha256 && text_equal(pairs_get(&last->evidence, evidence), sha256));
}

static bool is_up_to_date(const struct evaluation *evaluation, const char *signatures_sha256)
{
    struct artifacts files = yara_files(evaluation);
    return was_checked_with(evaluation, FAMILY_MALWARE, "signatures_sha256", signatures_sha256) &&
           was_checked_with(evaluation, FAMILY_YARA, "rules_sha256", artifacts_digest(&files).hex);
}

static struct findings matchers_findings(struct pool *pool, const struct run *run)
{
    struct findings all = {0};
    for (size_t i = 0; i < COUNT_OF(matchers); i++) {
        const struct verification *verification = run_verifier(run, matchers[i]);
        if (verification) {
            findings_add_all(pool, &all, &verification->findings);
        }
    }
    return all;
}

static bool is_match(const struct finding *finding)
{
    return finding_is(finding, RULE_MALWARE_MATCH) || finding_is(finding, RULE_YARA_MATCH);
}

/* Each signature is a finding of its own. Other messages change with the day. */
static const char *finding_key(struct pool *pool, const struct finding *finding)
{
    const char *match = is_match(finding) ? finding->message : "";
    const char *aside = strstr(match, WAIVER_EXPIRED);
    return pool_format(pool, "%s %s %.*s", finding->rule, finding_location(pool, finding),
                       aside ? (int)(aside - match) : INT_MAX, match);
}

/*
 * What blocks now, and the round before did not have at all: a waiver that has run out is no news.
 */
struct news {
    bool has_match;
    const char *gap; /* why something was not scanned */
};

static bool look(struct evaluation *evaluation, struct news *out, struct error *err)
{
    struct pool *pool = evaluation->pool;
    struct findings before = matchers_findings(pool, &evaluation->run);
    struct map known = {0};
    LIST_EACH(finding, &before) {
        map_put(pool, &known, finding_key(pool, finding), finding);
    }
    evaluation->skipped = (struct texts){0};
    evaluation->cache = NULL;
    round_begin(evaluation);
    if (!verifiers_run(evaluation, err)) {
        return false;
    }
    struct findings now = matchers_findings(pool, &evaluation->run);
    *out = (struct news){0};
    LIST_EACH(finding, &now) {
        bool is_new = !map_get(&known, finding_key(pool, finding));
        bool is_about_signatures =
            finding_is(finding, RULE_MALWARE_STALE) || finding_is(finding, RULE_MALWARE_VANISHED);
        out->has_match |= is_new && is_match(finding) && finding->verdict == VERDICT_FAIL;
        if (is_new && finding->verdict == VERDICT_UNKNOWN && !is_about_signatures) {
            out->gap = finding->message;
        }
    }
    return true;
}

/*
 * With no lease, so that it holds up no release. `*path` becomes NULL if that policy will not do.
 */
static bool look_off_record(const struct gate *gate, const struct run *run, const char **path,
                            const char *signatures_sha256, struct news *out, struct error *err)
{
    AUTO_EVALUATION evaluation = {0};
    const char *unusable = NULL;
    if (!evaluation_open(&evaluation, gate, err)) {
        return false;
    }
    evaluation.run = *run;
    if (*path && !reverify_use_policy(&evaluation, *path, err)) {
        unusable = pool_text(gate->pool, err->message);
        *path = NULL;
    }
    bool ok = (*path || bundle_restore(&evaluation, err)) &&
              (is_up_to_date(&evaluation, signatures_sha256) || look(&evaluation, out, err));
    out->gap = unusable ? unusable : out->gap;
    return ok;
}

/*
 * The round is saved only once its FAIL is in it, so neither a crash nor an outage holds the run.
 */
static bool look_on_record(const struct gate *gate, const char *attempt_id, const char *path,
                           const char **out_reason, struct error *err)
{
    AUTO_ATTEMPT attempt = {0};
    struct news news;
    if (!attempt_resume(&attempt, gate, attempt_id, err) ||
        !reverify_check_allowed(gate, attempt.run, err) ||
        (path && !reverify_use_policy(&attempt.evaluation, path, err)) ||
        !look(&attempt.evaluation, &news, err)) {
        return false;
    }
    if (!news.has_match) {
        return error_set(err, ERROR_CONFLICT, "a match was not there at the second look");
    }
    bool ok = attempt_enter(&attempt, STATE_ARTIFACT_PENDING, NULL, err) &&
              attempt_conclude(&attempt, err);
    *out_reason = ok ? LIST_LAST(&attempt.run->history)->reason : NULL;
    return ok;
}

bool gate_recheck(const struct gate *gate, const char *attempt_id, const char *signatures_sha256,
                  const char **out_reason, struct error *err)
{
    struct run run;
    struct news news = {0};
    if (!gate_load_pinned(gate, gate->pool, attempt_id, &run, err) ||
        !reverify_check_allowed(gate, &run, err)) {
        return false;
    }
    const char *path = installed_policy(gate, &run);
    if (!look_off_record(gate, &run, &path, signatures_sha256, &news, err)) {
        return false;
    }
    return news.has_match ? look_on_record(gate, attempt_id, path, out_reason, err)
                          : !news.gap || error_set(err, ERROR_SYSTEM, "%s", news.gap);
}
