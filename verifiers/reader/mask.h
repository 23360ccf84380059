/* A copy of a file in which every secret is overwritten, so that no later step can show one. */
#pragma once

#include "verifiers/archive/spool.h"
#include "verifiers/content/text_reader.h"

#define MASK '*'

struct masked {
    struct source copy;
    int64_t count; /* of the stretches that were overwritten */
};

/*
 * Copies the first `size` bytes to the end of the spool. In text, line breaks stay as they are. In
 * a binary, each byte of a secret differs from the original, even one that was MASK already.
 */
bool mask_secrets(struct source file, int64_t size, enum text_encoding encoding,
                  struct spool *spool, struct masked *out, struct error *err);

/* Writes at `offset` of a range of the spool. */
bool scratch_write(struct source range, int64_t offset, const void *bytes, size_t size,
                   struct error *err);
