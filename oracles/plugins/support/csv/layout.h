/* Finding how a table is written: its encoding, its separator and which line is its header. */
#pragma once

#include "support/csv/reader.h"

/* What the caller knows already. All zero is nothing. */
struct csv_hints {
    const char *encoding;
    char separator;
    uint64_t header_line;
    const char *const *names; /* columns that the header is expected to have */
    size_t name_count;
};

enum csv_doubt {
    CSV_CERTAIN,
    CSV_TWO_SEPARATORS, /* `rival` fits as well */
    CSV_ROWS_ABOVE,     /* what is above the header could be rows */
    CSV_NO_HEADER       /* the first row holds only numbers */
};

struct csv_layout {
    int fd;
    const char *encoding;
    char separator;
    char rival;
    uint64_t header_line;
    size_t title_count; /* records above the header, other than a sep= line */
    enum csv_doubt doubt;
};

/* Judges by the first few hundred records. */
struct csv_layout csv_find_layout(int fd, const struct csv_hints *hints);

/* Opens a reader whose record is the header; false if there is none. Close it either way. */
bool csv_open_at_header(struct csv_reader *reader, const struct csv_layout *layout);

/* The decimal mark of the first cell in a column that can be read in only one way, or 0. */
char csv_find_decimal_mark(const struct csv_layout *layout, size_t column);
