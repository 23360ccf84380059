#include "base/finding.h"

#include "base/text/text.h"

#include <inttypes.h>

static const struct field finding_fields[] = {
    FIELD(struct finding, rule),    ENUM_FIELD(struct finding, verdict, verdict_names),
    FIELD(struct finding, path),    OPTIONAL_FIELD(struct finding, line),
    FIELD(struct finding, message), FIELD(struct finding, remedy),
    FIELD(struct finding, sha256),  FIELD(struct finding, waiver),
    FIELD(struct finding, subject),
};
const struct codec finding_codec = CODEC(struct finding, finding_fields);

struct finding *findings_add(struct pool *pool, struct findings *findings, enum rule_id rule,
                             const char *artifact, const char *message)
{
    struct finding finding = {
        .rule = rules[rule].name,
        .verdict = rules[rule].verdict,
        .line = NOT_OBSERVED,
        .message = message ? message : rules[rule].meaning,
        .remedy = rules[rule].remedy,
    };
    if (artifact) {
        LIST_ADD(pool, &finding.path, artifact);
    }
    LIST_ADD(pool, findings, finding);
    return LIST_LAST(findings);
}

void findings_add_all(struct pool *pool, struct findings *findings, const struct findings *more)
{
    LIST_EACH(finding, more) {
        LIST_ADD(pool, findings, *finding);
    }
}

enum verdict findings_verdict(const struct findings *findings)
{
    enum verdict verdict = VERDICT_PASS;
    LIST_EACH(finding, findings) {
        verdict = verdict_worst(verdict, finding->verdict);
    }
    return verdict;
}

bool finding_is(const struct finding *finding, enum rule_id rule)
{
    return text_equal(finding->rule, rules[rule].name);
}

bool finding_has_trait(const struct finding *finding, enum rule_trait trait)
{
    const struct rule *rule = rule_find(finding->rule);
    return rule && (rule->traits & trait);
}

bool findings_have_trait(const struct findings *findings, enum rule_trait trait)
{
    LIST_EACH(finding, findings) {
        if (finding_has_trait(finding, trait)) {
            return true;
        }
    }
    return false;
}

char *finding_location(struct pool *pool, const struct finding *finding)
{
    return texts_join(pool, &finding->path, "!/");
}

char *finding_place(struct pool *pool, const struct finding *finding)
{
    char *location = finding_location(pool, finding);
    return finding->line > 0 ? pool_format(pool, "%s:%" PRId64, location, finding->line) : location;
}
