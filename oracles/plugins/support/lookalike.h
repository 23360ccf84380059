/* Why two texts that look the same are not. */
#pragma once

/*
 * A remark to append to a message that says that `found` is not `wanted`, or "". `wanted` may be a
 * list of texts. Either is "" where it is not known.
 */
const char *lookalike_remark(const char *found, const char *wanted);
