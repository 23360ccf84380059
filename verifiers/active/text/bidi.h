/* Follows bidi controls through a text, to tell deceit from right-to-left writing. */
#pragma once

#include "base/macros.h"

enum {
    BIDI_MAX_DEPTH = 125 /* where Unicode's own algorithm stops */
};

/* What an embedding, override or isolate has enclosed so far. */
struct bidi_scope {
    uint32_t opener;
    unsigned contents;
};

/* Zeroed at first. Lines are those of the first such place, or zero. */
struct bidi_watch {
    struct bidi_scope scopes[BIDI_MAX_DEPTH];
    size_t depth;
    size_t word_length;
    bool line_had_scope;

    int64_t right_to_left_letters;
    int64_t reversing_line; /* an override turns words around */
    int64_t doubtful_line;  /* controls that only a right-to-left document has a use for */
};

/* ASCII may be left out while `depth` is zero, except for one newline wherever a line ended. */
void bidi_watch_add(struct bidi_watch *watch, uint32_t code_point, int64_t line);
