/* The `yara` family: a team's own rules, through libyara. */
#pragma once

#include "verifiers/content/sample.h"

struct ruleset {
    struct YR_RULES *rules;
    int64_t timeout_ms; /* for one sample */
};

/* `sources` are names and texts. Returns NULL, or the first error with its file and line. */
const char *ruleset_compile(struct ruleset *ruleset, struct pool *pool,
                            const struct pairs *sources);
/* Safe on several threads at once. */
enum account ruleset_check(const struct ruleset *ruleset, struct sample *sample);
