/*
 * Following a run of base64, in either alphabet, over the ways in which it is wrapped and escaped.
 */
#pragma once

#include "base/macros.h"

/* The shortest line that counts as wrapped, and so the shortest that a run can begin with. */
enum {
    BASE64_NARROWEST_LINE = 16
};

/* Start one with `at` and `end`. */
struct base64_run {
    const uint8_t *at;
    const uint8_t *end; /* of the text */
    size_t line_count;  /* of the lines that have ended */
    size_t line_length;
    size_t previous_length;
    size_t margin; /* the signs in front of each line */
    bool has_ended;
};

/* From 0 to 63, or -1. */
int base64_digit_value(uint8_t byte);
/* The first place from `at` on with BASE64_NARROWEST_LINE digits in a row, or `end`. */
const uint8_t *base64_run_find(const uint8_t *at, const uint8_t *end);
/* Reads the values of the next digits. Fewer than `room` only at the end of the run. */
size_t base64_run_read(struct base64_run *run, uint8_t *out, size_t room);
