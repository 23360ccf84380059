/* Kleene's three-valued logic. MAYBE stands for an answer that could not be worked out. */
#pragma once

#include <stdbool.h>

enum truth {
    NO,
    MAYBE,
    YES
};

static inline enum truth truth_of(bool fact)
{
    return fact ? YES : NO;
}

static inline enum truth truth_not(enum truth truth)
{
    return YES - truth;
}

static inline enum truth truth_and(enum truth left, enum truth right)
{
    return left < right ? left : right;
}

static inline enum truth truth_or(enum truth left, enum truth right)
{
    return left > right ? left : right;
}
