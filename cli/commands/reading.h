/* The commands that show what is in held files: what they share with their remote forms. */
#pragma once

#include "cli/command.h"
#include "report/diff/comparison.h"

/* `is_in_line` if the text before them did not end with a line break. */
void show_preview_notes(struct pool *pool, struct preview *preview, bool is_in_line);
void show_comparison(const struct invocation *call, const struct comparison *comparison);
