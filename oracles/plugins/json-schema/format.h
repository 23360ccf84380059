/* The values of `format` that can be asserted. */
#pragma once

#include "json.h"
#include "truth.h"

struct format;

/* Lasts as long as the arena. NULL if the name is not known. */
struct format *format_compile(struct arena *arena, const char *name);
enum truth format_accepts(struct format *format, const struct json *string);
