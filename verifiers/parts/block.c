#include "verifiers/parts/block.h"

#include <lz4.h>
#include <snappy-c.h>

#define LARGEST_BLOCK GIB

static bool decode_frames(struct parts *parts, decoder *decode, struct block block,
                          struct buffer *out)
{
    struct source input = source_in_memory(block.bytes, block.size);
    struct sink sink = {.budget = parts->sink.budget, .memory = out, .room = block.stated_size};
    enum decoded status = DECODED_WHOLE;
    for (int64_t at = 0; status == DECODED_WHOLE && sink.size < block.stated_size;) {
        status = decode(input, &at, &sink);
    }
    return status == DECODED_WHOLE;
}

static bool decode_at_once(struct block block, struct buffer *out)
{
    const char *input = (const char *)block.bytes;
    size_t size = (size_t)block.stated_size;
    char *output = buffer_extend(out, size);
    bool is_whole =
        block.compression == COMPRESSION_SNAPPY
            ? snappy_uncompress(input, block.size, output, &size) == SNAPPY_OK &&
                  size == (size_t)block.stated_size
            : LZ4_decompress_safe(input, output, (int)block.size, (int)size) == (int)size;
    buffer_truncate(out, out->size - (is_whole ? 0 : (size_t)block.stated_size));
    return is_whole;
}

static bool decode(struct parts *parts, struct block block, struct buffer *out)
{
    static decoder *const decoders[] = {
        [COMPRESSION_GZIP] = decode_zlib_or_gzip,
        [COMPRESSION_BROTLI] = decode_brotli,
        [COMPRESSION_ZSTD] = decode_zstd,
        [COMPRESSION_LZ4_FRAME] = decode_lz4,
    };
    switch (block.compression) {
    case COMPRESSION_UNKNOWN:
        return false;
    case COMPRESSION_NONE:
        buffer_add(out, block.bytes, block.size);
        return true;
    case COMPRESSION_SNAPPY:
    case COMPRESSION_LZ4_BLOCK:
        return block.stated_size == 0 || decode_at_once(block, out);
    default:
        return decode_frames(parts, decoders[block.compression], block, out);
    }
}

bool block_decode(struct parts *parts, struct block block, struct buffer *out)
{
    struct budget *budget = parts->sink.budget;
    if (!budget_foresee(budget, block.stated_size)) {
        return false;
    }
    if (block.stated_size > LARGEST_BLOCK || block.size > LARGEST_BLOCK) {
        parts_report_gap(parts, "a block expands to over 1 GiB");
        return false;
    }
    if (block.stated_size < 0 || !decode(parts, block, out)) {
        /* Nothing may be written of it, and yet a file must not fail in this way without end. */
        budget_charge(budget, MAX(block.stated_size, 0));
        parts_report_gap(parts, "a block is damaged or has an unknown codec");
        return false;
    }
    return true;
}
