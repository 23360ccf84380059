/* Reading CSV records from a descriptor. Memory grows only with the longest record. */
#pragma once

#include "support/memory.h"
#include "support/text_file.h"

#include <stdint.h>

enum csv_problem {
    CSV_FINE,
    CSV_BAD_ENCODING,
    CSV_OPEN_QUOTE,
    CSV_STRAY_QUOTE,
    CSV_TOO_LONG
};

/* Valid UTF-8 that ends with a NUL, without its quotes and the spaces around it. */
struct csv_cell {
    const char *text;
    size_t size;
};

struct csv_reader {
    /* The record just read. It lasts until the next one. */
    struct csv_cell *cells;
    size_t count;
    size_t extent; /* the count without the empty cells at the end */
    uint64_t line; /* where it starts */
    enum csv_problem problem;

    struct text_file file;
    char separator;
    bool stops[256]; /* the bytes that end an unquoted cell */
    const char *at;
    uint64_t next_line;
    struct buffer record;
    size_t capacity;
};

void csv_open(struct csv_reader *reader, int fd, const char *encoding, char separator);
void csv_close(struct csv_reader *reader);

/* Moves to the next record that is not blank. False at the end, and at a `problem`. */
bool csv_next(struct csv_reader *reader);

/* Cells beyond the record's end are empty. */
static inline struct csv_cell csv_cell_at(const struct csv_reader *reader, size_t index)
{
    return index < reader->count ? reader->cells[index] : (struct csv_cell){"", 0};
}
