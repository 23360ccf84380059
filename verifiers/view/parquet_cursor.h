/* Steps through one column of one row group, holding a page at a time. */
#pragma once

#include "verifiers/archive/budget.h"
#include "verifiers/view/parquet_encodings.h"

struct parquet_page {
    struct pool pool;
    struct numbers repetitions;
    struct numbers definitions;
    struct numbers indices; /* into the dictionary, if it uses that */
    struct parquet_values values;
    size_t count; /* of its entries, nulls included */
    size_t next;
    size_t next_value;
};

struct parquet_cursor {
    struct budget *budget;
    const struct parquet_column *column;
    int64_t codec;
    struct thrift in;
    /* Optional. It may change the byte strings of each page, before they are given out. */
    void (*edit_strings)(void *context, struct buffer *strings);
    void *context;

    struct parquet_page dictionary;
    struct parquet_page page;
};

struct parquet_entry {
    bool continues_row;
    int definition;
    const uint8_t *bytes; /* NULL for a null, or an empty list */
    size_t size;
};

struct parquet_cursor parquet_cursor_at(struct budget *budget, const struct parquet_column *column,
                                        const struct parquet_chunk *chunk, struct thrift file);
/* False at the end, and with `in.has_failed` where the rest cannot be decoded. */
bool parquet_cursor_peek(struct parquet_cursor *cursor, struct parquet_entry *out);
void parquet_cursor_step(struct parquet_cursor *cursor, const struct parquet_entry *entry);
void parquet_cursor_free(struct parquet_cursor *cursor);
