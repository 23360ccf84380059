/* What the comparisons of packages and of tables share. They give their answers as findings. */
#pragma once

#include "support/call.h"
#include "support/csv/decimal.h"

/* How far a figure may move, either way. */
struct bound {
    const char *text; /* NULL for no bound */
    struct decimal amount;
    bool is_percent;
};

struct bounds {
    struct bound size;
    struct bound rows;
    const holdgate_value *totals; /* a bound for all columns, a map of them by name, or NULL */
};

/* 25%, or a number. */
bool bound_parse(const char *text, struct bound *out);
bool bound_allows(struct bound bound, struct decimal before, struct decimal after);

static inline struct decimal whole(int64_t number)
{
    return (struct decimal){.digits = number};
}

/* Holds the run, so that a person looks. */
#define hold(call, rule, file, ...) \
    holdgate_report(call, HOLDGATE_UNKNOWN, rule, file, 0, __VA_ARGS__)
