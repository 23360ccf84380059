/* The differences between two texts, by line. */
#pragma once

#include "base/data/buffer.h"

/*
 * Appends the hunks of a unified diff, and nothing if the texts are the same. Time and memory are
 * linear in the texts, plus a fixed allowance for the search. Where that does not find the shortest
 * diff, the result is still true, and only longer.
 */
void line_diff(const char *before, const char *after, struct buffer *out);
