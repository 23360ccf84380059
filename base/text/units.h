/* Sizes and durations as people write them. */
#pragma once

#include "base/macros.h"

/* A short text returned by value, for use inside one expression. */
struct short_text {
    char text[40];
};

/* "512", "10MB", "10 MiB", "1.5g". kB and MB are decimal; K, M, KiB and MiB are binary. */
bool size_parse(const char *text, int64_t *out_bytes);
/* "500ms", "90s", "1h30m", "7 days". A bare number is seconds. */
bool duration_parse(const char *text, int64_t *out_ms);
/* Decimal digits and nothing else, with optional underscores between them. */
bool count_parse(const char *text, int64_t *out);

struct short_text size_format(int64_t bytes);
struct short_text duration_format(int64_t ms);
