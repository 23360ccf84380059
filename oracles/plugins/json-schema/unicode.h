/* The UTF-16 arithmetic that files, JSON strings and patterns all need. */
#pragma once

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>

static inline bool is_high_surrogate(int32_t unit)
{
    return unit >= 0xd800 && unit < 0xdc00;
}

static inline bool is_low_surrogate(int32_t unit)
{
    return unit >= 0xdc00 && unit < 0xe000;
}

static inline int32_t join_surrogates(int32_t high, int32_t low)
{
    return 0x10000 + (high - 0xd800) * 0x400 + (low - 0xdc00);
}

static inline bool is_continuation_byte(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

/* The value of `count` hex digits, or -1. It does not read past a NUL. */
static inline int32_t hex_value(const char *digits, int count)
{
    int32_t value = 0;
    for (int i = 0; i < count; i++) {
        int digit = (unsigned char)digits[i];
        if (!isxdigit(digit)) {
            return -1;
        }
        value = value * 16 + (isdigit(digit) ? digit - '0' : tolower(digit) - 'a' + 10);
    }
    return value;
}

static inline int32_t escaped_unit(const char *at)
{
    return at[0] == '\\' && at[1] == 'u' ? hex_value(at + 2, 4) : -1;
}

/* Steps over \uXXXX, or a surrogate pair of them, and returns the code point; else -1. */
static inline int32_t take_unicode_escape(const char **at)
{
    int32_t unit = escaped_unit(*at);
    *at += unit < 0 ? 0 : 6;
    if (is_high_surrogate(unit) && is_low_surrogate(escaped_unit(*at))) {
        unit = join_surrogates(unit, escaped_unit(*at));
        *at += 6;
    }
    return unit;
}
