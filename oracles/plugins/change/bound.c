#include "change.h"

#include "base/text/text.h"

#include <math.h>

bool bound_parse(const char *text, struct bound *out)
{
    OWNED char *number = copy_text(text ? text : "");
    *out = (struct bound){text, .is_percent = text_ends_with(number, "%")};
    if (out->is_percent) {
        number[strlen(number) - 1] = '\0';
    }
    return !strchr(number, ',') && decimal_parse(number, '.', &out->amount) &&
           out->amount.digits >= 0;
}

static long double approximate(struct decimal number)
{
    return (long double)number.digits * powl(10, number.exponent);
}

bool bound_allows(struct bound bound, struct decimal before, struct decimal after)
{
    struct decimal distance = decimal_distance(before, after);
    if (!bound.is_percent) {
        return decimal_compare(distance, bound.amount) <= 0;
    }
    /* So that rounding does not hold a move of exactly the bound. */
    const long double slack = 1 + 1e-15L;
    return approximate(distance) * 100 <=
           fabsl(approximate(before)) * approximate(bound.amount) * slack;
}
