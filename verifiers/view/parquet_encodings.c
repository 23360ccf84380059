#include "verifiers/view/parquet_encodings.h"

#include "verifiers/content/source.h"

#include <endian.h>

#define LARGEST_PAGE (256 * MIB)

enum {
    LARGEST_BLOCK = 1 << 20
};

static uint64_t bits_at(const uint8_t *bytes, size_t first, unsigned width)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < width; i++) {
        value |= (uint64_t)(bytes[(first + i) / 8] >> (first + i) % 8 & 1) << i;
    }
    return value;
}

void parquet_take_runs(struct pool *pool, struct thrift *in, unsigned width, size_t count,
                       struct numbers *out)
{
    in->has_failed |= width > 32;
    while (out->count < count && !in->has_failed) {
        uint64_t head = thrift_varint(in);
        bool is_packed = head & 1;
        size_t length = MIN(MIN(head >> 1, count) * (is_packed ? 8 : 1), count - out->count);
        const uint8_t *bytes = thrift_take(in, howmany((is_packed ? length : 1) * width, 8));
        for (size_t i = 0; bytes && i < length; i++) {
            LIST_ADD(pool, out, bits_at(bytes, is_packed ? i * width : 0, width));
        }
    }
}

struct thrift parquet_take_sized(struct thrift *in)
{
    const uint8_t *field = thrift_take(in, 4);
    const uint8_t *bytes = thrift_take(in, field ? little_endian(field, 4) : 0);
    return (struct thrift){bytes ? bytes : in->at, in->at, !bytes};
}

/* Blocks of miniblocks, each of which packs its differences in one width. */
static struct numbers take_deltas(struct pool *pool, struct thrift *in, size_t count)
{
    struct numbers numbers = {0};
    uint64_t block_size = thrift_varint(in);
    uint64_t miniblocks = thrift_varint(in);
    size_t length = miniblocks > 0 ? block_size / miniblocks : 0;
    in->has_failed |= thrift_varint(in) != count || length == 0 || block_size > LARGEST_BLOCK;
    uint64_t value = (uint64_t)thrift_zigzag(in);
    LIST_ADD(pool, &numbers, value);
    while (numbers.count < count && !in->has_failed) {
        uint64_t least = (uint64_t)thrift_zigzag(in);
        const uint8_t *widths = thrift_take(in, miniblocks);
        for (size_t i = 0; i < miniblocks && numbers.count < count && !in->has_failed; i++) {
            in->has_failed |= widths[i] > 64;
            const uint8_t *packed = thrift_take(in, howmany(length * widths[i], 8));
            for (size_t j = 0; packed && j < length && numbers.count < count; j++) {
                value += least + bits_at(packed, j * widths[i], widths[i]);
                LIST_ADD(pool, &numbers, value);
            }
        }
    }
    return numbers;
}

static void end_value(struct pool *pool, struct parquet_values *out)
{
    LIST_ADD(pool, &out->ends, out->bytes.size);
    buffer_add_char(&out->bytes, '\n');
}

static void add_numbers(struct pool *pool, const struct numbers *numbers, size_t width,
                        struct parquet_values *out)
{
    LIST_EACH(number, numbers) {
        buffer_add(&out->bytes, &(uint64_t){htole64(*number)}, MIN(width, sizeof(*number)));
        end_value(pool, out);
    }
}

static void take_strings(struct pool *pool, struct thrift *in, bool has_prefixes, size_t count,
                         struct parquet_values *out)
{
    AUTO_BUFFER value = {0};
    struct numbers prefixes = has_prefixes ? take_deltas(pool, in, count) : (struct numbers){0};
    struct numbers lengths = take_deltas(pool, in, count);
    for (size_t i = 0; i < count && !in->has_failed; i++) {
        const uint8_t *bytes = thrift_take(in, (uint32_t)lengths.items[i]);
        buffer_truncate(&value, has_prefixes ? MIN((uint32_t)prefixes.items[i], value.size) : 0);
        buffer_add(&value, bytes, bytes ? (uint32_t)lengths.items[i] : 0);
        buffer_add(&out->bytes, value.bytes, value.size);
        end_value(pool, out);
        in->has_failed |= out->bytes.size > LARGEST_PAGE;
    }
}

/* Split, the first bytes of all values come first, then all the second ones, and so on. */
static void take_fixed(struct pool *pool, struct thrift *in, size_t width, bool is_split,
                       size_t count, struct parquet_values *out)
{
    in->has_failed |= width == 0 || width > LARGEST_PAGE;
    const uint8_t *bytes = thrift_take(in, width * count);
    for (size_t i = 0; bytes && i < count; i++) {
        for (size_t j = 0; j < width; j++) {
            buffer_add(&out->bytes, bytes + (is_split ? j * count + i : i * width + j), 1);
        }
        end_value(pool, out);
    }
}

static struct numbers take_booleans(struct pool *pool, struct thrift *in, int64_t encoding,
                                    size_t count)
{
    struct numbers numbers = {0};
    if (encoding == PARQUET_RLE) {
        struct thrift runs = parquet_take_sized(in);
        parquet_take_runs(pool, &runs, 1, count, &numbers);
        in->has_failed |= runs.has_failed;
        return numbers;
    }
    in->has_failed |= encoding != PARQUET_PLAIN;
    const uint8_t *bytes = thrift_take(in, howmany(count, 8));
    for (size_t i = 0; bytes && i < count; i++) {
        LIST_ADD(pool, &numbers, bits_at(bytes, i, 1));
    }
    return numbers;
}

void parquet_take_values(struct pool *pool, struct thrift *in, const struct parquet_column *column,
                         int64_t encoding, size_t count, struct parquet_values *out)
{
    if (column->type == PARQUET_BOOLEAN || encoding == PARQUET_DELTA) {
        struct numbers numbers = encoding == PARQUET_DELTA
                                     ? take_deltas(pool, in, count)
                                     : take_booleans(pool, in, encoding, count);
        add_numbers(pool, &numbers, (size_t)column->width, out);
    } else if (encoding == PARQUET_DELTA_LENGTH || encoding == PARQUET_DELTA_BYTES) {
        take_strings(pool, in, encoding == PARQUET_DELTA_BYTES, count, out);
    } else if (encoding == PARQUET_PLAIN && column->type == PARQUET_BYTES) {
        for (size_t i = 0; i < count && !in->has_failed; i++) {
            struct thrift value = parquet_take_sized(in);
            buffer_add(&out->bytes, value.at, (size_t)(value.end - value.at));
            end_value(pool, out);
        }
    } else {
        in->has_failed |= encoding != PARQUET_PLAIN && encoding != PARQUET_STREAM_SPLIT;
        take_fixed(pool, in, (size_t)column->width, encoding == PARQUET_STREAM_SPLIT, count, out);
    }
}
