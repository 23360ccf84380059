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
    int64_t balance; /* its own right-to-left letters, less its left-to-right ones */
};

/* What is judged when a line ends. */
struct bidi_line {
    int64_t length; /* in visible ASCII, which padding is not */
    int64_t spaces;
    int64_t moved; /* letters and digits under a control */
    size_t opener_count;
    uint32_t opener; /* the last */
    char recent[9];  /* the last characters, in lower case */
    uint32_t named;  /* the control whose number the line gives */
    bool names_direction;
    bool is_after_opener;
    bool has_opener_in_text; /* rather than in a list, or at the end of a literal */
    bool had_scope;
    bool is_reversing;
    bool is_doubtful;
};

/* Zeroed at first. Lines are those of the first such place, or zero. */
struct bidi_watch {
    bool sees_all; /* which it takes to know every table for one */
    struct bidi_scope scopes[BIDI_MAX_DEPTH];
    size_t depth;
    size_t word_length;
    uint32_t last_non_ascii;
    struct bidi_line line;

    int64_t right_to_left_letters;
    int64_t reversing_line; /* an override turns words around */
    int64_t doubtful_line;  /* controls that only a right-to-left document has a use for */
    int64_t table_line;     /* either, in a table of characters with text after it */
};

/* Unless it `sees_all`, ASCII may be left out while `depth` is zero, but for the newlines. */
void bidi_watch_add(struct bidi_watch *watch, uint32_t code_point, int64_t line);
