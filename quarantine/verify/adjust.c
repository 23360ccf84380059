#include "quarantine/verify/adjust.h"

#include "base/os/clock.h"
#include "base/text/text.h"

#include <string.h>

static bool is_strict_about(const struct checks *checks, const struct finding *finding)
{
    bool is_unportable =
        finding_is(finding, RULE_PATH_TWIN) || finding_is(finding, RULE_PATH_WINDOWS);
    return texts_have(&checks->strict, finding->rule) ||
           (is_unportable && checks->names == NAMES_PORTABLE) ||
           (finding_is(finding, RULE_ARCHIVE_UNDECODED) && checks->undecoded == UNDECODED_HOLD);
}

/* What could not be told is held. What was seen in a file rejects it. */
static enum verdict strict_verdict(const struct finding *finding)
{
    const struct rule *rule = rule_find(finding->rule);
    bool is_doubt = rule->verdict == VERDICT_UNKNOWN || (rule->traits & TRAIT_BYTES_ONLY);
    return is_doubt || finding->path.count == 0 ? VERDICT_UNKNOWN : VERDICT_FAIL;
}

static void apply_allowances(const struct output *output, struct finding *finding)
{
    bool is_code =
        finding_is(finding, RULE_ACTIVE_CODE) || finding_is(finding, RULE_ACTIVE_STARTUP);
    if (texts_have(&output->allow, finding->rule) ||
        (is_code && texts_have(&output->allow, "code"))) {
        finding->verdict = VERDICT_NOTE;
    } else if (finding_is(finding, RULE_ACTIVE_CODE)) {
        finding->verdict = VERDICT_FAIL;
    }
}

/* In `module.*` the star is one name. Further dots could walk to whatever the module imports. */
static bool names_subject(const struct texts *names, const char *subject)
{
    const char *last_dot = strrchr(subject, '.');
    size_t stem = last_dot ? (size_t)(last_dot + 1 - subject) : 0;
    LIST_EACH(name, names) {
        if (text_equal(*name, subject) ||
            (strncmp(*name, subject, stem) == 0 && text_equal(*name + stem, "*"))) {
            return true;
        }
    }
    return false;
}

bool step_is_part(const struct finding *finding, size_t step)
{
    const char *name = finding->path.items[step];
    return step > 0 && name[0] == '(' && text_ends_with(name, ")");
}

/* The place itself, or a file that it was decoded from. */
static bool names_place(const struct glob *path, const struct finding *finding)
{
    AUTO_POOL pool = {0};
    for (size_t step = 0; step < finding->path.count; step++) {
        struct texts file = {finding->path.items, step};
        if (step_is_part(finding, step) && glob_matches(path, texts_join(&pool, &file, "!/"))) {
            return true;
        }
    }
    return glob_matches(path, finding_location(&pool, finding));
}

static bool covers(const struct waiver *waiver, const struct artifact *artifact,
                   const struct finding *finding)
{
    if (!text_equal(waiver->rule, finding->rule)) {
        return false;
    }
    bool has_digest = digest_equal(&waiver->sha256, &finding->sha256) ||
                      (artifact && digest_equal(&waiver->sha256, &artifact->sha256));
    return (!digest_is_set(&waiver->sha256) || has_digest) &&
           (waiver->subjects.count == 0 ||
            (finding->subject && names_subject(&waiver->subjects, finding->subject))) &&
           (!waiver->path.text || names_place(&waiver->path, finding));
}

static void apply_waivers(struct pool *pool, const struct policy *policy,
                          const struct artifact *artifact, int64_t now_ms, struct finding *finding)
{
    int64_t expired_at = 0;
    LIST_EACH(waiver, &policy->waivers) {
        if (!covers(waiver, artifact, finding)) {
            continue;
        }
        if (waiver->expires_at == 0 || now_ms <= waiver->expires_at) {
            finding->verdict = VERDICT_NOTE;
            finding->waiver = waiver->reason;
            return;
        }
        expired_at = waiver->expires_at;
    }
    if (expired_at != 0) {
        finding->message = pool_format(pool, "%s" WAIVER_EXPIRED "%.10s)", finding->message,
                                       time_format(expired_at).text);
    }
}

void finding_adjust(struct pool *pool, const struct policy *policy, const struct artifact *artifact,
                    int64_t now_ms, struct finding *finding)
{
    const struct output *output = artifact ? policy_output_for(policy, artifact->path) : NULL;
    if (finding->verdict == VERDICT_NOTE && is_strict_about(&policy->checks, finding)) {
        finding->verdict = strict_verdict(finding);
    }
    if (output) {
        apply_allowances(output, finding);
    }
    if (artifact && !digest_is_set(&finding->sha256)) {
        finding->sha256 = artifact->sha256;
    }
    /* A file too large to be taken in was never checked, so nothing can be waived about it. */
    bool was_left_out = !artifact && finding_is(finding, RULE_CONTRACT_TOO_LARGE);
    if (verdict_blocks(finding->verdict) && !was_left_out) {
        apply_waivers(pool, policy, artifact, now_ms, finding);
    }
}
