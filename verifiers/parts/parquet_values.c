#include "verifiers/parts/parquet_values.h"

#include "verifiers/parts/thrift.h"

enum encoding {
    ENCODING_PLAIN = 0,
    ENCODING_PLAIN_DICTIONARY = 2,
    ENCODING_DELTA_LENGTH = 6, /* all the lengths, then all the bytes */
    ENCODING_DELTA = 7,        /* before those, how much each shares with the one before */
    ENCODING_RLE_DICTIONARY = 8,
};

enum {
    MOST_LEVEL_RUNS = 2, /* of repetition, and of definition */
    MOST_VALUES = 1 << 23,
};

struct lengths {
    LIST_OF(uint32_t);
};

static const uint8_t *take_sized(struct thrift *in, size_t *out_size)
{
    const uint8_t *field = thrift_take(in, 4);
    *out_size = field ? little_endian(field, 4) : 0;
    return thrift_take(in, *out_size);
}

/* Levels stand behind their size just as strings do, so they need not be told apart. */
static bool write_plain(struct parts *parts, struct thrift in)
{
    size_t size = 0;
    for (const uint8_t *value = NULL; in.end - in.at >= 4 && (value = take_sized(&in, &size));) {
        part_write_value(parts, value, size);
    }
    return !in.has_failed;
}

static uint32_t bits_at(const uint8_t *bytes, size_t first, unsigned width)
{
    uint32_t value = 0;
    for (unsigned i = 0; i < width; i++) {
        value |= (uint32_t)(bytes[(first + i) / 8] >> (first + i) % 8 & 1) << i;
    }
    return value;
}

/* DELTA_BINARY_PACKED: blocks of miniblocks, each of which packs its differences in one width. */
static bool take_lengths(struct pool *pool, struct thrift *in, struct lengths *out)
{
    uint64_t block_size = thrift_varint(in);
    uint64_t miniblocks = thrift_varint(in);
    uint64_t count = thrift_varint(in);
    uint32_t value = (uint32_t)thrift_zigzag(in);
    if (miniblocks == 0 || block_size < miniblocks || MAX(block_size, count) > MOST_VALUES) {
        return false;
    }
    size_t per_miniblock = block_size / miniblocks;
    LIST_ADD(pool, out, value);
    while (out->count < count && !in->has_failed) {
        uint32_t least = (uint32_t)thrift_zigzag(in);
        const uint8_t *widths = thrift_take(in, miniblocks);
        for (size_t i = 0; i < miniblocks && out->count < count && !in->has_failed; i++) {
            in->has_failed |= widths[i] > 32;
            const uint8_t *packed = thrift_take(in, howmany(per_miniblock * widths[i], 8));
            for (size_t j = 0; packed && j < per_miniblock && out->count < count; j++) {
                value += least + bits_at(packed, j * widths[i], widths[i]);
                LIST_ADD(pool, out, value);
            }
        }
    }
    out->count = MIN(out->count, count);
    return !in->has_failed;
}

/* Writes nothing unless the lengths account for the page. */
static bool write_delta(struct parts *parts, bool has_prefixes, struct thrift in)
{
    AUTO_POOL pool = {0};
    AUTO_BUFFER value = {0};
    struct lengths prefixes = {0};
    struct lengths lengths = {0};
    bool ok = (!has_prefixes || take_lengths(&pool, &in, &prefixes)) &&
              take_lengths(&pool, &in, &lengths);
    uint64_t total = 0;
    LIST_EACH(length, &lengths) {
        total += *length;
    }
    if (!ok || total != (uint64_t)(in.end - in.at)) {
        budget_charge(parts->sink.budget, (int64_t)(prefixes.count + lengths.count));
        return false;
    }
    for (size_t i = 0; i < lengths.count && parts_can_go_on(parts); i++) {
        buffer_truncate(&value, i < prefixes.count ? MIN(prefixes.items[i], value.size) : 0);
        buffer_add(&value, thrift_take(&in, lengths.items[i]), lengths.items[i]);
        part_write_value(parts, buffer_text(&value), value.size);
    }
    return true;
}

bool parquet_write_strings(struct parts *parts, int64_t encoding, const struct buffer *page)
{
    const uint8_t *bytes = (const uint8_t *)buffer_text(page);
    struct thrift in = {bytes, bytes + page->size};
    if (encoding == ENCODING_PLAIN) {
        return write_plain(parts, in);
    }
    if (encoding != ENCODING_DELTA_LENGTH && encoding != ENCODING_DELTA) {
        /* Indices into the dictionary, whose own page has the strings. */
        return (encoding == ENCODING_PLAIN_DICTIONARY || encoding == ENCODING_RLE_DICTIONARY) &&
               part_write(parts, bytes, page->size);
    }
    /* Only the schema says how many runs of levels come first, so each count is tried. */
    size_t size = 0;
    for (int runs = 0; runs <= MOST_LEVEL_RUNS && !in.has_failed; runs++) {
        if (write_delta(parts, encoding == ENCODING_DELTA, in)) {
            return true;
        }
        take_sized(&in, &size);
    }
    return false;
}
