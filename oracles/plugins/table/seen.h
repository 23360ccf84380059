/* A set of texts, each with the line where it first stood. All zero is an empty one. */
#pragma once

#include "support/memory.h"

#include <stdint.h>

struct seen {
    struct buffer entries; /* each is a line number, a text and its NUL */
    uint64_t *slots;       /* the top of the hash above the text's offset in `entries`; 0 is free */
    size_t slot_count;
    size_t count;
};

/* The line that `text` was added with, or 0. */
uint64_t seen_find(const struct seen *seen, const char *text);
/* The same, but it adds a text that is new. */
uint64_t seen_add(struct seen *seen, const char *text, uint64_t line);
void seen_free(struct seen *seen);
