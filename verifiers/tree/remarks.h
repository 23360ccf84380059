/* Findings on one archive or folder, kept within bounds however many members earn one. */
#pragma once

#include "base/finding.h"

struct remark_counts {
    size_t of[RULE_COUNT][VERDICT_NOTE + 1];
};

struct remarks {
    struct pool *pool;
    struct findings findings; /* each path is empty, or the name of a member */
    struct remark_counts listed;
    struct remark_counts unlisted;
    struct remark_counts *listed_in_run; /* shared by a run's artifacts, or NULL */
};

/* `name` may be NULL, and so may `message`, for the rule's meaning. Both are copied. */
void remarks_add(struct remarks *remarks, enum rule_id rule, const char *name, const char *message);
void remarks_format(struct remarks *remarks, enum rule_id rule, const char *name,
                    const char *format, ...) PRINTF_LIKE(4, 5);
/* Copies a finding, with `above` in front of its path. */
void remarks_keep(struct remarks *remarks, const struct texts *above,
                  const struct finding *finding);
/* Counts what `from` left out as left out here too. */
void remarks_add_unlisted(struct remarks *remarks, const struct remarks *from);
/* Adds one finding for each rule that had too many to list. It blocks if they would have. */
void remarks_close(struct remarks *remarks, const char *name);
