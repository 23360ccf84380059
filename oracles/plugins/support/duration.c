#include "support/duration.h"

#include "support/config.h"
#include "support/memory.h"

#include <ctype.h>
#include <stdlib.h>

static double unit_in_ms(const char *word)
{
    static const struct {
        const char *spellings;
        double ms;
    } units[] = {
        {"ms, msec, millisecond, milliseconds", 1},
        {"s, sec, secs, second, seconds", 1e3},
        {"m, min, mins, minute, minutes", 60e3},
        {"h, hr, hrs, hour, hours", 3600e3},
        {"d, day, days", 86400e3},
        {"w, wk, wks, week, weeks", 7 * 86400e3},
        {"y, yr, yrs, year, years", 365 * 86400e3},
    };
    for (size_t i = 0; i < LENGTH_OF(units); i++) {
        if (word_is_among(word, units[i].spellings)) {
            return units[i].ms;
        }
    }
    return 0;
}

static const char *skip_spaces(const char *at)
{
    at += strspn(at, " ");
    return strncmp(at, "\xc2\xa0", 2) == 0 ? at + 2 : at;
}

int64_t duration_in_ms(const char *text)
{
    /* To systemd and ISO 8601, 6M is half a year. It must not pass for six minutes. */
    const char *unit = text + strcspn(text, "MHh");
    if (unit[0] == 'M' && !isalpha((unsigned char)unit[1])) {
        return 0;
    }
    double total = 0;
    for (text = skip_spaces(text); *text; text = skip_spaces(text + (*text == ','))) {
        char *end = NULL;
        double number = strtod(text, &end);
        if (end == text || end != text + strspn(text, "0123456789.")) {
            return 0;
        }
        char word[16] = "";
        text = skip_spaces(end);
        for (size_t i = 0; i + 1 < sizeof(word) && isalpha((unsigned char)*text); i++) {
            word[i] = (char)tolower((unsigned char)*text++);
        }
        if (unit_in_ms(word) == 0) {
            return 0;
        }
        total += number * unit_in_ms(word);
    }
    return total < 1e18 ? (int64_t)total : 0;
}
