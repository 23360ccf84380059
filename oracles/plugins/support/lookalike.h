/* Why two texts that look the same are not. */
#pragma once

/*
 * A hint to append to a message that says that `found` is not `wanted`, or "". `wanted` may be a
 * list of texts. Either is "" where it is not known.
 */
const char *lookalike_hint(const char *found, const char *wanted);
