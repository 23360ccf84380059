/* What one artifact may cost to unpack, counted over every depth. */
#pragma once

#include "verifiers/protocol.h"

struct budget {
    const struct archive_limits *limits;
    int64_t file_size;
    int64_t expanded;
    int64_t entries;
    bool is_spent;
    enum rule_id excess; /* once it is spent */
    int errnum;          /* for check.incomplete: why the spool could not be written */

    /* Called once, when the file has expanded far enough to be worth a closer look. Optional. */
    void (*on_suspicion)(void *context);
    void *context;
};

/* Each of these is false once the budget is spent. */
bool budget_charge(struct budget *budget, int64_t bytes);
/* For bytes that headers announce: fails early, and charges nothing. */
bool budget_foresee(struct budget *budget, int64_t bytes);
bool budget_charge_entry(struct budget *budget);
bool budget_allow_depth(struct budget *budget, int64_t depth);
bool budget_mark_exceeded(struct budget *budget, enum rule_id excess);

/* How many bytes this file may expand to. */
int64_t budget_ceiling(const struct budget *budget);
const char *budget_describe_excess(const struct budget *budget, struct pool *pool);
