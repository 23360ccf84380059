/* One thing that a check noticed, and where. */
#pragma once

#include "base/data/codec.h"
#include "base/rules.h"

struct finding {
    const char *rule;
    enum verdict verdict;
    struct texts path; /* the artifact, then each member down to the place; empty for the run */
    int64_t line;      /* from 1, or NOT_OBSERVED */
    const char *message;
    const char *remedy;
    const char *subject;  /* what a policy can name it by: a secret's fingerprint, or an import */
    struct digest sha256; /* of the innermost file, where that is known: what a waiver can name */
    const char *waiver;   /* why the policy lets it pass, if it does */
};

struct findings {
    LIST_OF(struct finding);
};

extern const struct codec finding_codec;

/*
 * Adds a finding with its rule's verdict and remedy. `artifact` may be NULL, and a NULL `message`
 * stands for the rule's meaning; both are borrowed. The result is good until the next addition.
 */
struct finding *findings_add(struct pool *pool, struct findings *findings, enum rule_id rule,
                             const char *artifact, const char *message);
void findings_add_all(struct pool *pool, struct findings *findings, const struct findings *more);

/* PASS when nothing blocks. */
enum verdict findings_verdict(const struct findings *findings);
bool finding_is(const struct finding *finding, enum rule_id rule);
/* False for an oracle's own rules. */
bool finding_has_trait(const struct finding *finding, enum rule_trait trait);
bool findings_have_trait(const struct findings *findings, enum rule_trait trait);
/* The path joined by "!/". */
char *finding_location(struct pool *pool, const struct finding *finding);
/* The same, with ":LINE" if there is one. */
char *finding_place(struct pool *pool, const struct finding *finding);
