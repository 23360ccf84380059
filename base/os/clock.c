#include "base/os/clock.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <time.h>

static int64_t read_clock_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND_MS + now.tv_nsec / 1000000;
}

int64_t clock_now_ms(void)
{
    return read_clock_ms(CLOCK_REALTIME);
}

int64_t clock_monotonic_ms(void)
{
    return read_clock_ms(CLOCK_MONOTONIC);
}

struct timespec clock_timespec(int64_t ms)
{
    return (struct timespec){ms / SECOND_MS, ms % SECOND_MS * 1000000};
}

int clock_ms_until(int64_t deadline_ms)
{
    int64_t left = deadline_ms - clock_monotonic_ms();
    return (int)MAX(0, MIN(left, INT_MAX));
}

struct short_text time_format(int64_t ms)
{
    /* A file's time can be anything, and RFC 3339 has four digits for the year. */
    const int64_t end_of_9999_ms = INT64_C(253402300799999);
    ms = MAX(0, MIN(ms, end_of_9999_ms));

    struct short_text out;
    struct tm fields;
    time_t seconds = ms / SECOND_MS;
    size_t used = strftime(out.text, sizeof(out.text), "%FT%T", gmtime_r(&seconds, &fields));
    snprintf(out.text + used, sizeof(out.text) - used, ".%03dZ", (int)(ms % SECOND_MS));
    return out;
}

bool time_parse(const char *text, int64_t *out_ms)
{
    struct tm fields = {0};
    int64_t ms = 0;
    const char *rest = strptime(text, "%Y-%m-%d", &fields);
    if (rest && *rest) {
        rest = strptime(rest, "T%H:%M:%S", &fields);
        if (rest && *rest == '.') {
            for (int64_t scale = 100; isdigit((unsigned char)*++rest); scale /= 10) {
                ms += (*rest - '0') * scale;
            }
        }
        rest = rest ? strptime(rest, "%z", &fields) : NULL;
        rest = rest && *rest == '\0' ? rest : NULL;
        ms -= fields.tm_gmtoff * SECOND_MS;
    }
    int day = fields.tm_mday;
    time_t seconds = timegm(&fields); /* moves 30 February into March */
    if (!rest || fields.tm_mday != day) {
        return false;
    }
    *out_ms = seconds * SECOND_MS + ms;
    return true;
}
