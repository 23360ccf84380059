/* Hex and base64. */
#pragma once

#include "base/data/buffer.h"
#include "base/data/pool.h"

/* Writes 2 * size lower-case digits and a NUL. */
void hex_encode(const void *bytes, size_t size, char *out);
/* The value of a hex digit, or -1. */
int hex_digit_value(int character);

char *base64_encode(struct pool *pool, const void *bytes, size_t size);
/* Appends the decoded bytes. Line breaks and spaces are skipped; padding is required. */
bool base64_decode(const char *text, size_t size, struct buffer *out);
