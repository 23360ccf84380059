/* Searches a stream for tokens and keys in text, in one pass, with backslash escapes undone. */
#pragma once

#include "verifiers/secret/found.h"

struct sieve {
    struct sample *sample;
    int64_t line; /* at `counted`. Start at 1, or at NOT_OBSERVED if the stream has no lines */

    /* If it is set, it hears of secrets instead of the sample, and needs sieve_add_origins. */
    const struct secret_witness *witness;
    struct buffer origins; /* an int64_t for each byte of the window: its offset in the file */
    int64_t end;           /* the offset at which the stream will end */

    struct buffer window;
    /* How far into the window each step has come. */
    size_t unescaped;
    size_t searched;
    size_t counted;
};

/* Builds the tables, which the first search would otherwise. */
void sieve_prepare(void);
/* Room for the offsets of the `size` bytes that are fed next, for the caller to fill. */
int64_t *sieve_add_origins(struct sieve *sieve, size_t size);
void sieve_feed(struct sieve *sieve, const void *bytes, size_t size);
/* Searches the rest, and frees the window. */
void sieve_finish(struct sieve *sieve);
