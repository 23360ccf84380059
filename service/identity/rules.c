#include "service/identity/rules.h"

#include "base/text/text.h"
#include "quarantine/policy/keys.h"
#include "service/identity/claims.h"

#include <string.h>

/* Everybody has these, or can choose them. */
#define COMMON_CLAIMS                                                                           \
    "iss aud azp client_id exp iat nbf jti typ ver nonce scope acr amr email_verified name "    \
    "given_name family_name locale ref ref_type ref_path ref_protected environment event_name " \
    "workflow pipeline_source"
#define WILDCARDS "*?"

/* Not read_globs, which takes its patterns for paths. */
static bool read_test(struct reader *reader, const struct value *value, struct claim_test *out)
{
    bool is_list = value->kind == VALUE_LIST && value->children.count > 0;
    for (size_t i = 0; i < (is_list ? value->children.count : 1); i++) {
        const struct value *pattern = is_list ? &value->children.items[i] : value;
        struct glob glob;
        if (text_is_blank(pattern->text)) {
            return reader_fail(reader, pattern, "the claim %s takes a pattern, or a list of them",
                               value->key);
        }
        if (!glob_compile(reader->pool, pattern->text, &glob, reader->err)) {
            return reader_fail(reader, pattern, "%s", reader->err->message);
        }
        LIST_ADD(reader->pool, &out->patterns, glob);
    }
    return true;
}

static bool read_tests(struct reader *reader, UNUSED const struct key *key,
                       const struct value *value, void *member)
{
    struct claim_tests *tests = member;
    bool ok = value->kind == VALUE_MAP || reader_fail(reader, value, "claims must be a map");
    LIST_EACH(claim, &value->children) {
        LIST_ADD(reader->pool, tests, (struct claim_test){claim->key});
        ok = ok && read_test(reader, claim, LIST_LAST(tests));
    }
    return ok;
}

static bool finish_rule(struct reader *reader, const struct value *value, void *object)
{
    struct identity_rule *rule = object;
    rule->source = value;
    rule->project = rule->project ? rule->project : DEFAULT_PROJECT;
    return text_is_name(rule->project, "-_") ||
           reader_fail(reader, value, "a project's name is up to 64 letters, digits, - and _");
}

#define AT(member) offsetof(struct identity_rule, member)
static const struct key rule_keys[] = {
    {"claims", read_tests, AT(claims), .is_required = true},
    {"project", read_text, AT(project)},
    {"role", read_choice, AT(role), .choices = role_names, .is_required = true},
    {"audience", read_text, AT(audience)},
    {0},
};
const struct section identity_rule_section = {sizeof(struct identity_rule), rule_keys,
                                              .finish = finish_rule};

/* Anybody can register acme-too, so `acme*` names no owner. Nor does `*@*` name a company. */
static bool names_somebody(const char *pattern, const char *claim, const char *owner_claims)
{
    if (owner_claims) {
        return text_is_one_of(claim, owner_claims) &&
               strcspn(pattern, WILDCARDS) >= strcspn(pattern, "/");
    }
    const char *domain = strrchr(pattern, '@');
    if (text_equal(claim, "email")) {
        return domain && !strpbrk(domain, WILDCARDS);
    }
    return !text_is_one_of(claim, COMMON_CLAIMS) && pattern[strspn(pattern, WILDCARDS "/:@.-_|")];
}

static bool is_narrow(const struct claim_test *test, const char *owner_claims)
{
    bool holds = true;
    LIST_EACH(glob, &test->patterns) {
        LIST_EACH(pattern, &glob->alternatives) {
            holds &= names_somebody(*pattern, test->claim, owner_claims);
        }
    }
    return holds;
}

bool identity_rule_check(struct reader *reader, const struct identity_rule *rule,
                         const char *owner_claims)
{
    LIST_EACH(test, &rule->claims) {
        if (is_narrow(test, owner_claims)) {
            return true;
        }
    }
    reader_record(reader, value_get(rule->source, "claims"),
                  "this rule would admit anybody who has an account there");
    if (owner_claims) {
        return error_advise(reader->err,
                            "test one of these, with no wildcard before the first slash: %s",
                            owner_claims);
    }
    return error_advise(reader->err, "test a claim that only your own have, such as sub or groups");
}

bool identity_rule_admits(const struct identity_rule *rule, const json_t *claims)
{
    AUTO_POOL pool = {0};
    LIST_EACH(test, &rule->claims) {
        struct texts values = claim_values(&pool, claims, test->claim);
        bool passes = false;
        LIST_EACH(value, &values) {
            passes |= globs_match(&test->patterns, *value);
        }
        if (!passes) {
            return false;
        }
    }
    return true;
}
