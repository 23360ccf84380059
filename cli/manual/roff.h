/* Text in the roff of man(7). */
#pragma once

#include "base/data/buffer.h"

/* What every page starts with. `date` is YYYY-MM-DD. */
void roff_title(struct buffer *out, const char *name, int section, const char *date);
/* What is between backquotes becomes bold. */
void roff_text(struct buffer *out, const char *text);
/* A line, with placeholders such as RUN in italics, and words to be typed as they stand in bold. */
void roff_usage(struct buffer *out, const char *usage);
