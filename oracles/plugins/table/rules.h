/* What the policy asks of a table. */
#pragma once

#include "support/call.h"
#include "support/config.h"
#include "support/csv/cell.h"
#include "support/csv/layout.h"
#include "support/pattern.h"

/* The options that settle how one file is read. */
struct dialect {
    struct csv_hints hints;
    char decimal_mark; /* 0 to find it out */
};

/* An input to compare with. */
struct reference {
    const char *input; /* NULL if there is none */
    const char *column;
    struct dialect dialect;
};

struct bound {
    const char *text; /* NULL if there is none */
    struct decimal value;
};

struct column_rule {
    const char *name;
    enum cell_type type;
    bool is_required;
    bool is_unique;
    struct bound min;
    struct bound max;
    struct pattern pattern;
    const holdgate_value *values;
    bool is_summed;
    struct bound sum;
    struct reference sum_like;
    struct decimal tolerance;
};

struct rules {
    struct dialect dialect;
    const holdgate_value *date_formats;
    struct column_rule *columns;
    size_t column_count;
    bool allows_extra_columns;
    struct count_range rows;
    struct reference rows_like;
};

/* On failure it has reported why. Free the rules either way. */
bool rules_read(const holdgate_call *call, struct rules *out);
void rules_free(struct rules *rules);
