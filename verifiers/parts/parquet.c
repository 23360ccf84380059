/* The pages of a Parquet table. Field ids are those of parquet.thrift. */
#include "verifiers/parts/block.h"
#include "verifiers/parts/decoders.h"
#include "verifiers/parts/parquet_values.h"
#include "verifiers/parts/thrift.h"

#include <string.h>

enum {
    FILE_ROW_GROUPS = 4,
    ROW_GROUP_COLUMNS = 1,
    CHUNK_COLUMN = 3,

    COLUMN_TYPE = 1,
    COLUMN_CODEC = 4,
    COLUMN_PACKED_SIZE = 7,
    COLUMN_DATA_AT = 9,
    COLUMN_DICTIONARY_AT = 11,

    PAGE_SIZE_FIELD = 2,
    PAGE_PACKED_SIZE = 3,
    PAGE_DATA = 5,
    PAGE_DATA_V2 = 8,

    DATA_ENCODING = 2,
    V2_ENCODING = 4,
    V2_DEFINITION_SIZE = 5,
    V2_REPETITION_SIZE = 6,
    V2_IS_COMPRESSED = 7,

    FIELD_COUNT = 12,
    TYPE_BYTE_ARRAY = 6,
    CODEC_HADOOP_LZ4 = 5,
    TRAILER_SIZE = 8,
};

struct page {
    struct block values;
    int64_t encoding; /* a dictionary's is plain, which is zero */
};

static enum compression compression_of(int64_t codec)
{
    static const enum compression known[] = {
        COMPRESSION_NONE,   COMPRESSION_SNAPPY,    COMPRESSION_GZIP, COMPRESSION_UNKNOWN /* LZO */,
        COMPRESSION_BROTLI, COMPRESSION_LZ4_BLOCK, COMPRESSION_ZSTD, COMPRESSION_LZ4_BLOCK,
    };
    return codec >= 0 && codec < (int64_t)COUNT_OF(known) ? known[codec] : COMPRESSION_UNKNOWN;
}

/* Hadoop puts both sizes in front of an LZ4 block. Other writers of that codec do not. */
static void drop_hadoop_sizes(struct block *block)
{
    if (block->size >= 8 && big_endian(block->bytes + 4, 4) == block->size - 8) {
        block->bytes += 8;
        block->size -= 8;
    }
}

static bool take_page(struct thrift *in, int64_t codec, struct page *out)
{
    int64_t header[FIELD_COUNT] = {0};
    int64_t data[FIELD_COUNT] = {0};
    int64_t v2[FIELD_COUNT] = {[V2_IS_COMPRESSED] = true};
    for (struct thrift_field field = {0}; thrift_next_field(in, &field);) {
        if (thrift_is_struct(&field) && (field.id == PAGE_DATA || field.id == PAGE_DATA_V2)) {
            thrift_numbers(in, field.id == PAGE_DATA ? data : v2, FIELD_COUNT);
        } else {
            header[field.id > 0 && field.id < FIELD_COUNT ? field.id : 0] =
                thrift_number(in, &field);
        }
    }
    /* The levels of a second-version page are outside its compression. */
    uint32_t levels = (uint32_t)v2[V2_DEFINITION_SIZE] + (uint32_t)v2[V2_REPETITION_SIZE];
    size_t size = (size_t)header[PAGE_PACKED_SIZE] - levels;
    thrift_take(in, levels);
    *out = (struct page){{compression_of(v2[V2_IS_COMPRESSED] ? codec : 0), thrift_take(in, size),
                          size, (int64_t)(int32_t)header[PAGE_SIZE_FIELD] - levels},
                         data[DATA_ENCODING] | v2[V2_ENCODING]};
    if (codec == CODEC_HADOOP_LZ4 && !in->has_failed) {
        drop_hadoop_sizes(&out->values);
    }
    return !in->has_failed;
}

static void write_page(struct parts *parts, const struct page *page, bool holds_strings)
{
    AUTO_BUFFER content = {0};
    block_decode(parts, page->values, &content);
    if (holds_strings && parquet_write_strings(parts, page->encoding, &content)) {
        return;
    }
    if (holds_strings) {
        parts_report_gap(parts, "a page of strings is damaged or has an unknown encoding");
    }
    part_write(parts, content.bytes, content.size);
}

static bool write_column(struct parts *parts, const int64_t *column)
{
    int64_t start = column[COLUMN_DATA_AT];
    if (column[COLUMN_DICTIONARY_AT] > 0 && (column[COLUMN_DICTIONARY_AT] < start || start == 0)) {
        start = column[COLUMN_DICTIONARY_AT];
    }
    struct thrift in = {parts->bytes, parts->bytes + parts->size};
    thrift_take(&in, (uint64_t)start);
    int64_t size = MAX(0, MIN(column[COLUMN_PACKED_SIZE], in.end - in.at));
    const uint8_t *end = in.at + size;
    /* Columns that overlap would be parsed again and again, perhaps with nothing to write. */
    for (struct page page; in.at < end && budget_charge(parts->sink.budget, 1) &&
                           take_page(&in, column[COLUMN_CODEC], &page);) {
        write_page(parts, &page, column[COLUMN_TYPE] == TYPE_BYTE_ARRAY);
    }
    return !in.has_failed;
}

/* Follows `route`, a field id at each level, from the footer down to each column. */
static void descend(struct parts *parts, struct thrift *in, const int *route)
{
    for (struct thrift_field field = {0}; thrift_next_field(in, &field);) {
        if (field.id != *route) {
            thrift_skip(in, &field);
        } else if (field.id == CHUNK_COLUMN) {
            int64_t column[FIELD_COUNT] = {0};
            thrift_numbers(in, column, FIELD_COUNT);
            in->has_failed |= !write_column(parts, column);
        } else {
            for (size_t left = thrift_struct_list(in, &field); left > 0 && !in->has_failed;
                 left--) {
                descend(parts, in, route + 1);
            }
        }
    }
}

void parquet_decode(struct parts *parts)
{
    static const int route[] = {FILE_ROW_GROUPS, ROW_GROUP_COLUMNS, CHUNK_COLUMN};
    if (memcmp(parts->bytes, "PARE", 4) == 0) {
        collector_add(&parts->listing->findings, RULE_ARCHIVE_ENCRYPTED, NULL, NULL);
        return;
    }
    const uint8_t *trailer = parts->bytes + parts->size - TRAILER_SIZE;
    size_t footer_size = MIN(little_endian(trailer, 4), parts->size - TRAILER_SIZE);
    struct thrift footer = {trailer - footer_size, trailer, memcmp(trailer + 4, "PAR1", 4) != 0};
    /* The _metadata file of a dataset is all footer, and describes other files. */
    if (footer.at > parts->bytes + strlen("PAR1")) {
        descend(parts, &footer, route);
    }
    part_end_values(parts);
    if (footer.has_failed) {
        parts_report_gap(parts, "this table is damaged, cut short or partly encrypted");
    } else {
        base64_search(parts, parts->size - TRAILER_SIZE - footer_size, parts->size);
    }
}
