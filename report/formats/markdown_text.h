/*
 * Text of any origin, in GitHub's Markdown. Backslashes are not enough there: links, mentions and
 * emoji are found after they are taken away. Only a code span is left alone.
 */
#pragma once

#include "base/data/pool.h"

/* Longer texts lose their middle. No result is over three times this size. */
enum {
    MARKDOWN_LONGEST_TEXT = 300
};

/* A name, as one code span. */
const char *markdown_code(struct pool *pool, const char *text);
/* A sentence. Its plain words stay as they are, and the rest go in code spans. */
const char *markdown_prose(struct pool *pool, const char *text);
/* What one of those gave, for a table, where a bar ends the cell even within a code span. */
const char *markdown_cell(struct pool *pool, const char *markdown);
