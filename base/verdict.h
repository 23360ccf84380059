/* What a check can say. */
#pragma once

#include "base/macros.h"

enum verdict {
    VERDICT_UNKNOWN, /* zero, so that what nobody set is never a pass */
    VERDICT_PASS,
    VERDICT_FAIL,
    VERDICT_NOTE, /* for findings only; blocks nothing */
};

extern const char *const verdict_names[];

/* FAIL outranks UNKNOWN, which outranks PASS. A NOTE counts as PASS. */
enum verdict verdict_worst(enum verdict left, enum verdict right);
bool verdict_blocks(enum verdict verdict);
