/* The text of manifests: lines, and the "Name: value" fields of Python's and Debian's. */
#pragma once

#include "base/text/text.h"

const char *without_dot_slash(const char *path);

/* Cuts the next line off `rest`, in place. NULL at the end. */
char *take_line(char **rest);

/* A field of the first paragraph, for the caller to free; NULL if it is absent or empty. */
char *field_value(const char *text, const char *name);
