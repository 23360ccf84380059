#include "verifiers/archive/budget.h"

#include "base/text/units.h"

#include <inttypes.h>
#include <string.h>

/* Few ordinary files that are this large have also shrunk this much. */
#define SUSPICIOUS_BYTES (32 * MIB)
enum {
    SUSPICIOUS_RATIO = 20
};

bool budget_mark_exceeded(struct budget *budget, enum rule_id excess)
{
    if (!budget->is_spent) {
        budget->is_spent = true;
        budget->excess = excess;
    }
    return false;
}

int64_t budget_ceiling(const struct budget *budget)
{
    int64_t by_ratio = 0;
    if (__builtin_mul_overflow(budget->file_size, budget->limits->max_ratio, &by_ratio)) {
        by_ratio = INT64_MAX;
    }
    return MIN(budget->limits->max_expanded, MAX(by_ratio, budget->limits->ratio_floor));
}

bool budget_foresee(struct budget *budget, int64_t bytes)
{
    int64_t ceiling = budget_ceiling(budget);
    if (bytes > ceiling - budget->expanded) {
        budget_mark_exceeded(budget, ceiling < budget->limits->max_expanded ? RULE_ARCHIVE_RATIO
                                                                            : RULE_ARCHIVE_SIZE);
    }
    return !budget->is_spent;
}

bool budget_charge(struct budget *budget, int64_t bytes)
{
    if (!budget_foresee(budget, bytes)) {
        return false;
    }
    budget->expanded += bytes;
    if (budget->on_suspicion && budget->expanded > SUSPICIOUS_BYTES &&
        budget->expanded / SUSPICIOUS_RATIO > budget->file_size) {
        void (*look_closer)(void *) = budget->on_suspicion;
        budget->on_suspicion = NULL;
        look_closer(budget->context);
    }
    return !budget->is_spent;
}

bool budget_charge_entry(struct budget *budget)
{
    return ++budget->entries > budget->limits->max_entries
               ? budget_mark_exceeded(budget, RULE_ARCHIVE_ENTRIES)
               : !budget->is_spent;
}

bool budget_allow_depth(struct budget *budget, int64_t depth)
{
    return depth > budget->limits->max_depth ? budget_mark_exceeded(budget, RULE_ARCHIVE_DEPTH)
                                             : !budget->is_spent;
}

const char *budget_describe_excess(const struct budget *budget, struct pool *pool)
{
    const struct archive_limits *limits = budget->limits;
    switch (budget->excess) {
    case RULE_ARCHIVE_DEPTH:
        return pool_format(pool, "it is nested more than %" PRId64 " levels deep",
                           limits->max_depth);
    case RULE_ARCHIVE_ENTRIES:
        return pool_format(pool, "it holds more than %" PRId64 " members", limits->max_entries);
    case RULE_ARCHIVE_SIZE:
        return pool_format(pool, "it expands to more than %s",
                           size_format(limits->max_expanded).text);
    case RULE_ARCHIVE_RATIO:
        return pool_format(pool, "its %s expand to more than %s, over %" PRId64 " times as much",
                           size_format(budget->file_size).text,
                           size_format(budget_ceiling(budget)).text, limits->max_ratio);
    default:
        return pool_format(pool, "it could not be unpacked: %s", strerror(budget->errnum));
    }
}
