/* The files that make an installer run code or fetch more, and what is new in them. */
#pragma once

#include "verifiers/compare/change.h"

/* Adds the highlights of a file whose bytes differ. A side that has no text has an empty one. */
void notable_add(struct pool *pool, const struct change *change, const struct buffer *before,
                 const struct buffer *after, struct highlights *out);
/* Adds one if the file runs on installation, whatever it holds. */
void notable_add_script(struct pool *pool, const struct change *change, struct highlights *out);
