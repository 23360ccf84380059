/* Durations, spelled as the policy's own keys take them. A plugin links nothing of Holdgate's. */
#pragma once

#include <stdint.h>

/* "90s", "1h30m", "1.5 days". Gives milliseconds, or 0 if it is no duration or lacks a unit. */
int64_t duration_in_ms(const char *text);
