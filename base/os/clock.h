/* Times in milliseconds, and their RFC 3339 spelling. */
#pragma once

#include "base/text/units.h"

#include <time.h>

/* Since 1970, for records. */
int64_t clock_now_ms(void);
/* Since boot, for deadlines. */
int64_t clock_monotonic_ms(void);
/* The time left until a monotonic deadline, as poll wants it. */
int clock_ms_until(int64_t deadline_ms);

struct timespec clock_timespec(int64_t ms);

#define NO_DEADLINE INT64_MAX

/* "2026-01-31T12:00:00.000Z" */
struct short_text time_format(int64_t ms);
/* RFC 3339, or a date alone (its first moment, in UTC). */
bool time_parse(const char *text, int64_t *out_ms);
