/* The encodings of a Parquet page. A fault in any of them sets `in->has_failed`. */
#pragma once

#include "base/data/buffer.h"
#include "verifiers/view/parquet_schema.h"

enum parquet_encoding {
    PARQUET_PLAIN = 0,
    PARQUET_PLAIN_DICTIONARY = 2,
    PARQUET_RLE = 3,
    PARQUET_DELTA = 5,
    PARQUET_DELTA_LENGTH = 6, /* all the lengths, then all the bytes */
    PARQUET_DELTA_BYTES = 7,  /* before those, how much each shares with the one before */
    PARQUET_RLE_DICTIONARY = 8,
    PARQUET_STREAM_SPLIT = 9,
};

struct numbers {
    LIST_OF(uint64_t);
};

/* Each value as the plain encoding has it, and then a line break, as the checks see them. */
struct parquet_values {
    struct buffer bytes;
    struct numbers ends;
};

/* Appends `count` numbers of `width` bits, from runs that are repeated or bit-packed. */
void parquet_take_runs(struct pool *pool, struct thrift *in, unsigned width, size_t count,
                       struct numbers *out);
/* The runs that stand behind their size in bytes. */
struct thrift parquet_take_sized(struct thrift *in);
/* In any encoding but those of a dictionary. */
void parquet_take_values(struct pool *pool, struct thrift *in, const struct parquet_column *column,
                         int64_t encoding, size_t count, struct parquet_values *out);
