/* Searches a stream for tokens and armoured keys, in one pass, with backslash escapes undone. */
#pragma once

#include "verifiers/content/sample.h"

struct scanner {
    struct sample *sample;
    int64_t line; /* at `counted`. Start at 1, or at NOT_OBSERVED if the stream has no lines */

    struct buffer window;
    /* How far into the window each step has come. */
    size_t unescaped;
    size_t searched;
    size_t counted;
};

void scanner_feed(struct scanner *scanner, const void *bytes, size_t size);
/* Searches the rest, and frees the window. */
void scanner_finish(struct scanner *scanner);
