#include "base/text/units.h"

#include "base/text/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Far beyond any real quantity, and small enough that sums of a few cannot overflow. */
#define LARGEST_QUANTITY (INT64_C(1) << 60)

struct unit {
    const char *spellings;
    int64_t scale;
};

static const struct unit size_units[] = {
    {"b byte bytes", 1},
    {"k ki kib kibibyte kibibytes", KIB},
    {"m mi mib mebibyte mebibytes", MIB},
    {"g gi gib gibibyte gibibytes", GIB},
    {"t ti tib tebibyte tebibytes", 1024 * GIB},
    {"kb kilobyte kilobytes", 1000},
    {"mb megabyte megabytes", 1000000},
    {"gb gigabyte gigabytes", 1000000000},
    {"tb terabyte terabytes", INT64_C(1000000000000)},
    {0},
};

static const struct unit duration_units[] = {
    {"s sec secs second seconds", SECOND_MS},
    {"ms msec millisecond milliseconds", 1},
    {"m min mins minute minutes", MINUTE_MS},
    {"h hr hrs hour hours", HOUR_MS},
    {"d day days", DAY_MS},
    {"w wk wks week weeks", 7 * DAY_MS},
    {"y yr yrs year years", 365 * DAY_MS},
    {0},
};

/* Text from a web page has no-break spaces between numbers and their units. */
static const char *skip_spaces(const char *at)
{
    at += strspn(at, " ");
    return text_starts_with(at, "\xc2\xa0") ? at + 2 : at;
}

/* Digits with an optional point, and underscores as in 1_000_000. */
static bool take_number(const char **cursor, double *out)
{
    char digits[32] = "";
    const char *at = *cursor;
    for (size_t i = 0; i + 1 < sizeof(digits) && (isdigit((unsigned char)*at) || *at == '.'); i++) {
        digits[i] = *at++;
        at += *at == '_' && isdigit((unsigned char)at[1]);
    }
    char *end = NULL;
    *out = strtod(digits, &end);
    *cursor = skip_spaces(at);
    return end > digits && !*end;
}

/* Reads a number and its unit. The first unit applies to a number that stands alone. */
static bool take_quantity(const char **cursor, bool is_first, const struct unit *units,
                          int64_t *total)
{
    const char *at = skip_spaces(*cursor);
    double number = 0;
    if (!take_number(&at, &number)) {
        return false;
    }

    char word[16] = "";
    for (size_t i = 0; i + 1 < sizeof(word) && isalpha((unsigned char)*at); i++) {
        word[i] = *at++;
    }
    bool stands_alone = word[0] == '\0' && is_first && *at == '\0';
    while (!stands_alone && units->spellings && !text_is_one_of(word, units->spellings)) {
        units++;
    }
    double sum = (double)*total + number * (double)units->scale;
    if (!units->spellings || sum > (double)LARGEST_QUANTITY) {
        return false;
    }
    *total = (int64_t)(sum + 0.5); // NOLINT(bugprone-incorrect-roundings): never negative.
    *cursor = skip_spaces(at);
    return true;
}

bool size_parse(const char *text, int64_t *out_bytes)
{
    int64_t total = 0;
    if (!take_quantity(&text, true, size_units, &total) || *text) {
        return false;
    }
    *out_bytes = total;
    return true;
}

bool duration_parse(const char *text, int64_t *out_ms)
{
    /* To systemd and ISO 8601, 6M is half a year. It must not pass for six minutes. */
    const char *unit = text + strcspn(text, "MHh");
    if (unit[0] == 'M' && !isalpha((unsigned char)unit[1])) {
        return false;
    }
    int64_t total = 0;
    for (bool is_first = true; is_first || *text; is_first = false) {
        text += !is_first && *text == ',';
        if (!take_quantity(&text, is_first, duration_units, &total)) {
            return false;
        }
    }
    *out_ms = total;
    return true;
}

bool count_parse(const char *text, int64_t *out)
{
    int64_t value = 0;
    for (const char *at = text; at == text || *at; at++) {
        if (*at == '_' && at != text) {
            continue;
        }
        if (!isdigit((unsigned char)*at) || value > LARGEST_QUANTITY / 10) {
            return false;
        }
        value = value * 10 + (*at - '0');
    }
    *out = value;
    return true;
}

/* In the largest unit that fits, with one decimal unless it is whole. Units ascend. */
static struct short_text format_quantity(int64_t value, const struct unit *units)
{
    while (units[1].spellings && value >= units[1].scale) {
        units++;
    }
    struct short_text out;
    snprintf(out.text, sizeof(out.text), "%.*f%s", value % units->scale == 0 ? 0 : 1,
             (double)value / (double)units->scale, units->spellings);
    return out;
}

struct short_text size_format(int64_t bytes)
{
    static const struct unit units[] = {
        {" B", 1}, {" KiB", KIB}, {" MiB", MIB}, {" GiB", GIB}, {" TiB", 1024 * GIB}, {0},
    };
    return format_quantity(bytes, units);
}

struct short_text duration_format(int64_t ms)
{
    static const struct unit units[] = {
        {"ms", 1}, {"s", SECOND_MS}, {"m", MINUTE_MS}, {"h", HOUR_MS}, {"d", DAY_MS}, {0},
    };
    return format_quantity(ms, units);
}
