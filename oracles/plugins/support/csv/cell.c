#include "support/csv/cell.h"

#include "support/memory.h"

#include <stdint.h>
#include <strings.h>
#include <time.h>

const char *const cell_type_names[CELL_TYPE_COUNT] = {"integer", "number",   "boolean",
                                                      "date",    "datetime", "string"};

static bool parse_boolean(const char *text, struct decimal *out)
{
    static const char *const words[] = {"false", "true", "no", "yes", "0", "1", "f", "t", "n", "y"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *out = (struct decimal){.digits = i % 2};
            return true;
        }
    }
    return false;
}

static bool take(const char **text, char wanted)
{
    bool is_there = **text == wanted;
    *text += is_there;
    return is_there;
}

static bool take_field(const char **text, int digits, int largest, int *out)
{
    for (*out = 0; digits > 0 && **text >= '0' && **text <= '9'; digits--) {
        *out = *out * 10 + (*(*text)++ - '0');
    }
    return digits == 0 && *out <= largest;
}

/* timegm would take February 30th for a day in March, and is slow. */
static bool day_to_seconds(int year, int month, int day, int64_t *out)
{
    static const int before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    static const int days_to_1970 = 719162;
    bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if (year < 1 || month < 1 || day < 1 ||
        day > before[month] - before[month - 1] + (is_leap && month == 2)) {
        return false;
    }
    int past = year - 1;
    int days = past * 365 + past / 4 - past / 100 + past / 400 + before[month - 1] +
               (is_leap && month > 2) + day - 1;
    *out = (int64_t)(days - days_to_1970) * 86400;
    return true;
}

static bool take_zone(const char **text, int64_t *seconds)
{
    take(text, ' ');
    int sign = take(text, '+') ? 1 : take(text, '-') ? -1 : 0;
    if (sign == 0) {
        *text += strcmp(*text, "UTC") == 0 ? 3 : **text == 'Z';
        return true;
    }
    int hours = 0;
    int minutes = 0;
    bool ok = take_field(text, 2, 23, &hours) &&
              ((!take(text, ':') && !**text) || take_field(text, 2, 59, &minutes));
    *seconds -= sign * (hours * 3600 + minutes * 60);
    return ok;
}

static bool take_time(const char **text, int64_t seconds, struct decimal *out)
{
    int hour = 0;
    int minute = 0;
    int second = 0;
    if (!take_field(text, 2, 23, &hour) || !take(text, ':') || !take_field(text, 2, 59, &minute) ||
        (take(text, ':') && !take_field(text, 2, 60, &second))) {
        return false;
    }
    struct decimal fraction = {0};
    bool has_fraction = take(text, '.') || take(text, ',');
    for (int digit = 0;
         has_fraction && fraction.exponent > -18 && take_field(text, 1, 9, &digit);) {
        fraction = (struct decimal){fraction.digits * 10 + digit, fraction.exponent - 1};
    }
    seconds += hour * 3600 + minute * 60 + second;
    bool ok = take_zone(text, &seconds);
    *out = decimal_add((struct decimal){.digits = seconds}, fraction);
    return ok;
}

static bool take_day(const char **text, int *year, int *month, int *day)
{
    return take_field(text, 4, 9999, year) && take(text, '-') && take_field(text, 2, 99, month) &&
           take(text, '-') && take_field(text, 2, 99, day);
}

static bool parse_moment(const char *text, bool may_have_time, struct decimal *out)
{
    int year = 0;
    int month = 0;
    int day = 0;
    int64_t seconds = 0;
    if (!take_day(&text, &year, &month, &day) || month > 12 ||
        !day_to_seconds(year, month, day, &seconds)) {
        return false;
    }
    *out = (struct decimal){.digits = seconds};
    if (!take(&text, 'T') && !take(&text, ' ')) {
        return *text == '\0';
    }
    /* Spreadsheets and data frames write a date as its midnight. */
    return take_time(&text, seconds, out) && *text == '\0' &&
           (may_have_time || decimal_compare(*out, (struct decimal){.digits = seconds}) == 0);
}

bool cell_parse(const char *text, enum cell_type type, char decimal_mark, struct decimal *out)
{
    switch (type) {
    case CELL_INTEGER:
        return decimal_parse(text, decimal_mark, out) && decimal_is_whole(*out);
    case CELL_NUMBER:
        return decimal_parse(text, decimal_mark, out);
    case CELL_BOOLEAN:
        return parse_boolean(text, out);
    case CELL_DATE:
    case CELL_DATETIME:
        return parse_moment(text, type == CELL_DATETIME, out);
    default:
        *out = (struct decimal){0};
        return true;
    }
}

bool cell_parse_formatted(const char *text, const char *format, struct decimal *out)
{
    struct tm time = {.tm_mday = 1, .tm_year = 70};
    const char *end = strptime(text, format, &time);
    int year = time.tm_year + 1900;
    int64_t seconds = 0;
    /* strptime lets %Y read "24" as a year of antiquity. */
    if (!end || *end || year < 1000 || year > 9999 || time.tm_mon > 11 ||
        !day_to_seconds(year, time.tm_mon + 1, time.tm_mday, &seconds)) {
        return false;
    }
    seconds += time.tm_hour * 3600 + time.tm_min * 60 + time.tm_sec - time.tm_gmtoff;
    *out = (struct decimal){.digits = seconds};
    return true;
}

bool cell_is_number(const char *text)
{
    struct decimal number;
    return decimal_parse(text, '.', &number) || decimal_parse(text, ',', &number);
}

bool cell_resembles_date(const char *text)
{
    int field = 0;
    const char *rest = text;
    if (take_day(&rest, &field, &field, &field)) {
        return false;
    }
    size_t digits = 0;
    for (; *text; text++) {
        digits += *text >= '0' && *text <= '9';
    }
    return digits >= 3;
}
