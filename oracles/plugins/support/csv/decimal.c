#include "support/csv/decimal.h"

#include "support/memory.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    LARGEST_EXPONENT = 9999,
    MOST_PADDING = 24
};

/* 10^36: a number below it has room for another digit. */
static const __int128 full = (__int128)1000000000000000000 * 1000000000000000000;

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static size_t take_digits(const char **text, bool is_fraction, struct decimal *number)
{
    const char *start = *text;
    for (; is_digit(**text); ++*text) {
        if (number->digits < full) {
            number->digits = number->digits * 10 + (**text - '0');
            number->exponent -= is_fraction;
        } else {
            number->is_rounded |= **text != '0';
            number->exponent += !is_fraction;
        }
    }
    return (size_t)(*text - start);
}

/* The size of the thousands separator that `text` starts with, or 0. */
static size_t grouping_size(const char *text, char mark)
{
    static const char *const separators[] = {
        ",", ".", " ", "'", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x99"};
    for (size_t i = 0; *text && *text != mark && i < COUNT_OF(separators); i++) {
        if (strncmp(text, separators[i], strlen(separators[i])) == 0) {
            return strlen(separators[i]);
        }
    }
    return 0;
}

static bool take_sign(const char **text)
{
    static const char minus[] = "\xe2\x88\x92";
    if (**text == minus[0] && strncmp(*text, minus, strlen(minus)) == 0) {
        *text += strlen(minus);
        return true;
    }
    bool is_negative = **text == '-';
    *text += is_negative || **text == '+';
    return is_negative;
}

static bool take_exponent(const char **text, struct decimal *number)
{
    struct decimal power = {0};
    bool is_negative = take_sign(text);
    if (take_digits(text, false, &power) == 0 || power.digits > LARGEST_EXPONENT) {
        return false;
    }
    number->exponent += (int)(is_negative ? -power.digits : power.digits);
    return true;
}

bool decimal_parse(const char *text, char mark, struct decimal *out)
{
    struct decimal number = {0};
    bool is_negative = take_sign(&text);
    bool may_group = *text != '0';
    size_t length = take_digits(&text, false, &number);
    may_group = may_group && length >= 1 && length <= 3;
    for (size_t size = 0; may_group && (size = grouping_size(text, mark));) {
        text += size;
        if (take_digits(&text, false, &number) != 3) {
            return false;
        }
    }
    if (*text == mark) {
        text++;
        length += take_digits(&text, true, &number);
    }
    if (*text == 'e' || *text == 'E') {
        text++;
        length = take_exponent(&text, &number) ? length : 0;
    }
    number.digits = is_negative ? -number.digits : number.digits;
    *out = number;
    return length > 0 && *text == '\0';
}

static struct decimal without_zeros(struct decimal number)
{
    while (number.digits != 0 && number.digits % 10 == 0) {
        number.digits /= 10;
        number.exponent++;
    }
    number.exponent = number.digits == 0 ? 0 : number.exponent;
    return number;
}

struct decimal_text decimal_format(struct decimal number)
{
    static const char zeros[MOST_PADDING + 1] = "000000000000000000000000";
    number = without_zeros(number);
    char space[41] = "";
    char *digits = space + sizeof(space) - 1;
    for (__int128 rest = number.digits; rest != 0 || !*digits; rest /= 10) {
        *--digits = (char)('0' + abs((int)(rest % 10)));
    }
    const char *sign = number.digits < 0 ? "-" : "";
    int whole = (int)strlen(digits) + number.exponent;
    struct decimal_text out;
    if (number.exponent > MOST_PADDING || whole < -MOST_PADDING) {
        snprintf(out.text, sizeof(out.text), "%s%se%d", sign, digits, number.exponent);
    } else if (number.exponent >= 0) {
        snprintf(out.text, sizeof(out.text), "%s%s%.*s", sign, digits, number.exponent, zeros);
    } else if (whole > 0) {
        snprintf(out.text, sizeof(out.text), "%s%.*s.%s", sign, whole, digits, digits + whole);
    } else {
        snprintf(out.text, sizeof(out.text), "%s0.%.*s%s", sign, -whole, zeros, digits);
    }
    return out;
}

/* Brings `number` down to a lower exponent, unless its digits run out first. */
static bool lower(struct decimal *number, int exponent)
{
    for (; number->exponent > exponent; number->exponent--) {
        if (number->digits >= full || number->digits <= -full) {
            return false;
        }
        number->digits *= 10;
    }
    return true;
}

struct decimal decimal_add(struct decimal left, struct decimal right)
{
    left.is_rounded |=
        right.is_rounded || !lower(&left, right.exponent) || !lower(&right, left.exponent);
    left.digits += left.is_rounded ? 0 : right.digits;
    left.is_rounded |= left.digits >= full * 10 || left.digits <= -full * 10;
    return left;
}

struct decimal decimal_distance(struct decimal left, struct decimal right)
{
    right.digits = -right.digits;
    struct decimal distance = decimal_add(left, right);
    distance.digits = distance.digits < 0 ? -distance.digits : distance.digits;
    return distance;
}

int decimal_compare(struct decimal left, struct decimal right)
{
    /* A number that cannot be brought down to the other's exponent dwarfs it. */
    if (!lower(&left, right.exponent)) {
        return left.digits > 0 ? 1 : -1;
    }
    if (!lower(&right, left.exponent)) {
        return right.digits > 0 ? -1 : 1;
    }
    return (left.digits > right.digits) - (left.digits < right.digits);
}

bool decimal_is_whole(struct decimal number)
{
    return number.exponent >= 0 || without_zeros(number).exponent >= 0;
}
