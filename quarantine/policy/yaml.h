/* YAML, and so JSON, as a tree of values. */
#pragma once

#include "base/data/value.h"

#define LARGEST_YAML MIB

/* The text of a file of at most that size. `what` names it in errors. */
bool yaml_read_file(const char *what, const char *path, struct buffer *out, struct error *err);

/*
 * One document, of bounded depth and size. No key may be repeated but `repeatable_key`, at the top
 * level. Errors begin "line N: ".
 */
bool yaml_read(struct pool *pool, const char *text, size_t size, const char *repeatable_key,
               struct value *out, struct error *err);
