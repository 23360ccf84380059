/* Follows invisible characters through a text, to tell a hidden message from emoji and joiners. */
#pragma once

#include "base/macros.h"

/* Zeroed at first. Lines are those of the first such place, or zero. */
struct invisible_watch {
    uint32_t previous;
    uint32_t last_non_ascii;
    size_t steps; /* how often in a row that was the next code point, as in a table */
    size_t lone_tags;
    size_t tag_count;  /* in the current run */
    bool may_be_flag;  /* so far, the run is the region of a black flag */
    size_t run_weight; /* roughly, the bits in the current run of other invisible characters */
    size_t misplaced_selectors;

    int64_t tag_line;     /* tags that spell something, in a row or spread out */
    int64_t tag_run_line; /* several in a row, which chance does not produce */
    int64_t data_line;
};

/* Of a run of ASCII, only the first character is needed. The text must end with some ASCII. */
void invisible_watch_add(struct invisible_watch *watch, uint32_t code_point, int64_t line);
