/* A list of SHA-256 sums, as sha256sum, shasum and BSD's sha256 write them. */
#pragma once

#include "base/data/buffer.h"

#include <holdgate/oracle.h>
#include <stdbool.h>

enum {
    SHA256_HEX_LENGTH = 64
};

struct sum {
    const char *sha256; /* in either case */
    const char *name;   /* NULL for a digest alone, which may be any file's */
    uint64_t line;
    const holdgate_file *artifact; /* for the caller: the one that it names, or NULL */
};

struct sums {
    const holdgate_file *file;
    struct buffer text;
    struct sum *items;
    size_t count;
};

/* On failure it has reported why, with `verdict`. */
bool sums_read(const holdgate_call *call, const holdgate_file *file, holdgate_verdict verdict,
               struct sums *out);
void sums_free(struct sums *sums);

/* Whether `text` begins with exactly 64 hex digits. */
bool starts_with_sha256(const char *text);
