/* Finds ASCII written as UTF-16, at any offset of a file that may be anything else around it. */
#pragma once

#include "verifiers/content/source.h"

/* Characters with one zero between each two. It starts and ends with a character. */
struct wide_run {
    int64_t start;
    int64_t end;
};

/*
 * Replaces `run`, zeroed at first, with the next one that shows in `chunk`: the bytes of the source
 * at `offset`, a multiple of 16. A run may reach beyond the chunk. None as long as a token is
 * missed.
 */
bool wide_run_next(struct source source, int64_t offset, const uint8_t *chunk, size_t size,
                   struct wide_run *run);
