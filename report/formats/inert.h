/* Text of any origin, made fit for a document. */
#pragma once

#include "base/data/buffer.h"
#include "base/data/pool.h"

/*
 * One line of UTF-8, with all that is invisible or that XML cannot hold spelled out. Beyond
 * `longest` bytes it loses its middle, since a path's end says the most. NULL counts as "".
 */
const char *inert_text(struct pool *pool, const char *text, size_t longest);

/* Appends XML or HTML. The format knows %zu, and %s, which stays text even within an attribute. */
void markup_format(struct buffer *out, const char *format, ...) PRINTF_LIKE(2, 3);
