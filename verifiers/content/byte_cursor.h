/* Reads a source one byte at a time. To seek, assign to `offset`. */
#pragma once

#include "verifiers/content/source.h"

enum {
    CURSOR_END = -1
};

struct byte_cursor {
    struct source source;
    int64_t offset;
    int64_t window_offset;
    int64_t window_size;
    uint8_t window[2048];
};

/* The byte at the offset, or CURSOR_END. */
int byte_cursor_peek(struct byte_cursor *cursor);
/* The same, and steps over it. */
int byte_cursor_next(struct byte_cursor *cursor);
/* Steps over `text` if that is what comes next. */
bool byte_cursor_take(struct byte_cursor *cursor, const char *text);
