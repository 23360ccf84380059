/* What editors and other programs do to YAML and JSON. */
#pragma once

#include "base/data/buffer.h"

/* Fills an empty buffer with the text in UTF-8, without a byte order mark. */
void spelling_decode(const char *text, size_t size, struct buffer *out);

/* Appends the same document, line for line, in UTF-8 and in a form that libyaml reads rightly. */
void spelling_normalize(const char *text, size_t size, struct buffer *out);

/* What is amiss with a text without quotes that YAML would take as it stands, or NULL. */
const char *spelling_slip_in_scalar(const char *text);

/* A likely cause of a syntax error on `*line`, or NULL. Moves `*line` back to where it lies. */
const char *spelling_slip_before(const char *text, size_t *line);
/* The first line that begins with %TAG, or NULL. */
const char *spelling_find_tag_directive(const char *text);
