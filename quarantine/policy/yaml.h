/* YAML, and so JSON, as a tree of values. */
#pragma once

#include "base/data/value.h"

/* One document, with no repeated key, of bounded depth and size. Errors begin "line N: ". */
bool yaml_read(struct pool *pool, const char *text, size_t size, struct value *out,
               struct error *err);
