#include "base/verdict.h"

const char *const verdict_names[] = {"UNKNOWN", "PASS", "FAIL", "NOTE", NULL};

bool verdict_blocks(enum verdict verdict)
{
    return verdict != VERDICT_PASS && verdict != VERDICT_NOTE;
}

enum verdict verdict_worst(enum verdict left, enum verdict right)
{
    if (left == VERDICT_FAIL || right == VERDICT_FAIL) {
        return VERDICT_FAIL;
    }
    return verdict_blocks(left) || verdict_blocks(right) ? VERDICT_UNKNOWN : VERDICT_PASS;
}
