/* The compressed blocks of a table, each of which states the size that it expands to. */
#pragma once

#include "verifiers/parts/part.h"

enum compression {
    COMPRESSION_UNKNOWN,
    COMPRESSION_NONE,
    COMPRESSION_SNAPPY,
    COMPRESSION_GZIP,
    COMPRESSION_BROTLI,
    COMPRESSION_ZSTD,
    COMPRESSION_LZ4_BLOCK,
    COMPRESSION_LZ4_FRAME,
};

struct block {
    enum compression compression;
    const uint8_t *bytes;
    size_t size;
    int64_t stated_size;
};

/* Appends its content to `out`, or reports a gap. The budget is charged when that is written. */
bool block_decode(struct parts *parts, struct block block, struct buffer *out);
