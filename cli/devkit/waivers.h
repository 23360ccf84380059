/* Waivers for what blocks a run, drafted for a person to read and add to a policy. */
#pragma once

#include "base/data/buffer.h"
#include "store/records/run.h"

struct drafted_waiver {
    const char *rule;
    struct texts subjects;
    struct texts comments; /* one for each subject, or else one for the whole */
    const char *path;      /* a glob, or NULL */
    const char *sha256;
    const char *expires;
    const char *reason; /* without one, it is written as a comment */
};

struct waiver_draft {
    const char *reason; /* the person's, or NULL */
    const char *rule;   /* the only one to draft for, or NULL */

    LIST_OF(struct drafted_waiver);
    struct findings undrafted; /* the first of each rule that blocks and gets no waiver */
};

/* Whether the finding blocks, and a waiver is a way out. */
bool waivers_can_draft(const struct run *run, const struct finding *finding);
void waivers_draft(struct pool *pool, const struct run *run, const struct findings *findings,
                   struct waiver_draft *draft);
/* Appends YAML that can follow any policy in block style. */
void waivers_write(const struct waiver_draft *draft, struct buffer *out);
/* Those that have a reason, or those that lack one, as a policy in JSON lists them. */
json_t *waivers_encode(const struct waiver_draft *draft, bool with_reason);
