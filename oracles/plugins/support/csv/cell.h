/* What a cell's text can be read as. */
#pragma once

#include "support/csv/decimal.h"

/* From the narrowest to the widest, so that a column's type is the first that all its cells fit. */
enum cell_type {
    CELL_INTEGER,
    CELL_NUMBER,
    CELL_BOOLEAN,
    CELL_DATE,
    CELL_DATETIME,
    CELL_STRING,
    CELL_TYPE_COUNT
};

extern const char *const cell_type_names[CELL_TYPE_COUNT];

/*
 * Whether `text` is of that type, and its value: a number's own, 0 or 1 for a boolean, and seconds
 * since 1970 for an ISO 8601 date or time, which is in UTC unless it says otherwise.
 */
bool cell_parse(const char *text, enum cell_type type, char decimal_mark, struct decimal *out);

/* The same for a date or time in a strptime format. */
bool cell_parse_formatted(const char *text, const char *format, struct decimal *out);

/* With either decimal mark. */
bool cell_is_number(const char *text);

/* Whether it could be a date in some format other than ISO 8601. */
bool cell_resembles_date(const char *text);
