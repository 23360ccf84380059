/* Writing to the terminal. Everything that is not our own words goes through print_safe. */
#pragma once

#include "base/data/codec.h"
#include "base/verdict.h"

#include <stdio.h>

enum style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_FAINT,
    STYLE_GOOD,
    STYLE_BAD,
    STYLE_DOUBTFUL,
};

enum style style_of_verdict(enum verdict verdict);

/* Like printf to standard output, with every control character in the result spelled out. */
void print_safe(enum style style, const char *format, ...) PRINTF_LIKE(2, 3);
/* Takes the reference. */
void print_json(json_t *document);
/* A document with this one field besides `format`. Takes the reference. */
void print_json_under(const char *key, json_t *value);
void print_error(const struct error *err);
/* Whether everything written has arrived, or its reader has left. */
bool print_finish(void);
