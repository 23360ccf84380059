/* Findings on one archive or folder, kept within bounds however many members earn one. */
#pragma once

#include "base/finding.h"

struct finding_counts {
    size_t of[RULE_COUNT][VERDICT_NOTE + 1];
};

struct collector {
    struct pool *pool;
    struct findings kept; /* each path is empty, or the name of a member */
    struct finding_counts listed;
    struct finding_counts unlisted;
    struct finding_counts *listed_in_run; /* shared by a run's artifacts, or NULL */
};

/* `name` may be NULL, and so may `message`, for the rule's meaning. Both are copied. */
void collector_add(struct collector *findings, enum rule_id rule, const char *name,
                   const char *message);
void collector_format(struct collector *findings, enum rule_id rule, const char *name,
                      const char *format, ...) PRINTF_LIKE(4, 5);
/* Copies a finding, with `above` in front of its path. */
void collector_keep(struct collector *findings, const struct texts *above,
                    const struct finding *finding);
/* Counts what `from` left out as left out here too. */
void collector_add_unlisted(struct collector *findings, const struct collector *from);
/* Adds one finding for each rule that had too many to list. It blocks if they would have. */
void collector_close(struct collector *findings, const char *name);
