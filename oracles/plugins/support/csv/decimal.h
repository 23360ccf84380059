/* Exact decimal numbers of up to 37 digits, as people and spreadsheets write them. */
#pragma once

#include <stdbool.h>

struct decimal {
    __int128 digits;
    int exponent;    /* the value is digits * 10^exponent */
    bool is_rounded; /* it, or something added to it, had too many digits */
};

struct decimal_text {
    char text[96];
};

/*
 * Reads all of `text`, whose decimal mark is '.' or ','. Thousands may be set apart by the other
 * mark, a space or an apostrophe, and an exponent may follow.
 */
bool decimal_parse(const char *text, char mark, struct decimal *out);

/* Equal numbers give equal texts. */
struct decimal_text decimal_format(struct decimal number);

struct decimal decimal_add(struct decimal left, struct decimal right);
struct decimal decimal_distance(struct decimal left, struct decimal right);
int decimal_compare(struct decimal left, struct decimal right);
bool decimal_is_whole(struct decimal number);
