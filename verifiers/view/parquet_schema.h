/* The footer of a Parquet file: its columns, and where each row group keeps them. */
#pragma once

#include "base/data/list.h"
#include "verifiers/parts/thrift.h"

enum parquet_type {
    PARQUET_BOOLEAN,
    PARQUET_INT32,
    PARQUET_INT64,
    PARQUET_INT96,
    PARQUET_FLOAT,
    PARQUET_DOUBLE,
    PARQUET_BYTES,
    PARQUET_FIXED_BYTES,
};

enum parquet_meaning {
    MEANS_ITSELF,
    MEANS_UNSIGNED,
    MEANS_DECIMAL,
    MEANS_DATE,
    MEANS_TIME,
    MEANS_TIMESTAMP,
};

/* A leaf of the schema. */
struct parquet_column {
    const char *name; /* with those of the groups above it */
    int64_t type;
    int64_t width; /* of a value, in bytes; 0 if it has none */
    enum parquet_meaning meaning;
    int64_t scale; /* digits after the point, of a decimal or of seconds */
    int most_definition;
    int most_repetition;
    int list_definition; /* the level from which a list has an element */
};

struct parquet_chunk {
    int64_t codec;
    int64_t start;
    int64_t size;
};

struct parquet_group {
    int64_t row_count;
    struct {
        LIST_OF(struct parquet_chunk);
    } chunks;
};

struct parquet_schema {
    struct {
        LIST_OF(struct parquet_column);
    } columns;
    struct {
        LIST_OF(struct parquet_group);
    } groups;
};

/* False if the footer is damaged or encrypted. */
bool parquet_read_schema(struct pool *pool, struct thrift file, struct parquet_schema *out);
