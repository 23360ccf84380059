/* Exact arithmetic on numbers as JSON writes them, of any length. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The parser refuses longer exponents, so that they fit in 64 bits here. */
#define MOST_EXPONENT_DIGITS 17

int number_compare(const char *left, const char *right);
bool number_is_integer(const char *number);
/* `divisor` is not zero. */
bool number_is_multiple(const char *number, const char *divisor);
/* `number` is a whole number, not negative. A huge one gives SIZE_MAX. */
size_t number_to_size(const char *number);
