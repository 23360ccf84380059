#include "number.h"

#include "arena.h"

#include <gmp.h>
#include <stdlib.h>
#include <string.h>

/* sign * 0.DIGITS * 10^magnitude. The digits neither start nor end with a zero. */
struct decimal {
    int sign;
    const char *digits; /* within the number's text, so the point may be among them */
    int64_t count;
    int64_t point_at;
    int64_t magnitude;
};

static struct decimal decimal_of(const char *number)
{
    const char *first = number + strspn(number, "-0.");
    const char *point = number + strcspn(number, ".eE");
    const char *end = first + strcspn(first, "eE");
    if (first == end) {
        return (struct decimal){.digits = first};
    }
    int64_t exponent = *end ? strtoll(end + 1, NULL, 10) : 0;
    while (end[-1] == '0' || end[-1] == '.') {
        end--;
    }
    bool has_point = first < point && point < end;
    return (struct decimal){
        .sign = number[0] == '-' ? -1 : 1,
        .digits = first,
        .count = end - first - has_point,
        .point_at = has_point ? point - first : INT64_MAX,
        .magnitude = exponent + (point - first) + (point < first),
    };
}

static int digit_at(const struct decimal *decimal, int64_t index)
{
    return index < decimal->count ? decimal->digits[index + (index >= decimal->point_at)] - '0' : 0;
}

/* The power of ten that the last digit stands for. */
static int64_t scale_of(const struct decimal *decimal)
{
    return decimal->magnitude - decimal->count;
}

int number_compare(const char *left, const char *right)
{
    struct decimal a = decimal_of(left);
    struct decimal b = decimal_of(right);
    if (a.sign != b.sign) {
        return a.sign - b.sign;
    }
    if (a.magnitude != b.magnitude) {
        return a.magnitude < b.magnitude ? -a.sign : a.sign;
    }
    int difference = 0;
    for (int64_t i = 0; difference == 0 && (i < a.count || i < b.count); i++) {
        difference = digit_at(&a, i) - digit_at(&b, i);
    }
    return a.sign * difference;
}

bool number_is_integer(const char *number)
{
    struct decimal decimal = decimal_of(number);
    return scale_of(&decimal) >= 0;
}

static void init_with_digits(mpz_t integer, const struct decimal *decimal)
{
    AUTO_BUFFER digits = {0};
    for (int64_t i = 0; i < decimal->count; i++) {
        buffer_add_char(&digits, (char)('0' + digit_at(decimal, i)));
    }
    mpz_init_set_str(integer, buffer_text(&digits), 10);
}

bool number_is_multiple(const char *number, const char *divisor)
{
    struct decimal a = decimal_of(number);
    struct decimal b = decimal_of(divisor);
    int64_t shift = scale_of(&a) - scale_of(&b);
    if (a.sign == 0 || shift < 0) {
        return a.sign == 0;
    }
    /* Whether b's digits divide a's times 10^shift. The power is only ever held modulo them. */
    mpz_t product;
    mpz_t modulus;
    mpz_t power;
    init_with_digits(product, &a);
    init_with_digits(modulus, &b);
    mpz_init_set_ui(power, 10);
    mpz_powm_ui(power, power, (unsigned long)shift, modulus);
    mpz_mul(product, product, power);
    bool is_multiple = mpz_divisible_p(product, modulus);
    mpz_clears(product, modulus, power, NULL);
    return is_multiple;
}

size_t number_to_size(const char *number)
{
    struct decimal decimal = decimal_of(number);
    size_t size = 0;
    for (int64_t i = 0; i < decimal.magnitude; i++) {
        if (size >= SIZE_MAX / 10) {
            return SIZE_MAX;
        }
        size = size * 10 + (size_t)digit_at(&decimal, i);
    }
    return size;
}
