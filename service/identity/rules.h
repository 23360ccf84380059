/* Which claims earn which role in which project. */
#pragma once

#include "base/data/value.h"
#include "base/text/glob.h"
#include "store/ledger/tokens.h"

struct reader; /* of quarantine/policy/keys.h */

struct claim_test {
    const char *claim;
    struct globs patterns; /* one of which must match it, or an element of it */
};

struct claim_tests {
    LIST_OF(struct claim_test);
};

struct identity_rule {
    struct claim_tests claims;
    const char *project;
    enum role role;
    const char *audience;
    const struct value *source;
};

struct identity_rules {
    LIST_OF(struct identity_rule);
};

extern const struct section identity_rule_section;

/*
 * Fails for a rule that a stranger could satisfy. `owner_claims` are those that say whose a token
 * is, with spaces between them, or NULL if they are unknown.
 */
bool identity_rule_check(struct reader *reader, const struct identity_rule *rule,
                         const char *owner_claims);
/* The audience is left to the caller, who has more to say about a wrong one. */
bool identity_rule_admits(const struct identity_rule *rule, const json_t *claims);
