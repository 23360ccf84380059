/*
 * The buffers of an Arrow file or stream: messages, each a FlatBuffer and then a body. Field
 * numbers are those of File.fbs and Message.fbs.
 */
#include "verifiers/parts/block.h"
#include "verifiers/parts/decoders.h"

#include <string.h>

enum {
    FOOTER_DICTIONARIES = 2,
    FOOTER_RECORDS = 3,
    MESSAGE_HEADER_TYPE = 1,
    MESSAGE_HEADER = 2,
    MESSAGE_BODY_SIZE = 3,
    HEADER_DICTIONARY = 2,
    HEADER_RECORDS = 3,
    DICTIONARY_RECORDS = 1,
    RECORDS_BUFFERS = 2,
    RECORDS_COMPRESSION = 3,
    COMPRESSION_CODEC = 0,

    BLOCK_ENTRY_SIZE = 24,
    TRAILER_SIZE = 10,
    BUFFER_ENTRY_SIZE = 16,
    VIEW_SIZE = 16,
    LONGEST_INLINE_VIEW = 12,
};

#define MAGIC "ARROW1"
#define CONTINUATION UINT32_MAX

/* Zero outside the source. Every offset in a FlatBuffer is read through this. */
static int64_t number_at(struct source bytes, int64_t at, size_t size)
{
    uint8_t number[8] = {0};
    source_read(bytes, at, number, size);
    return (int64_t)little_endian(number, size);
}

/* Where a field of a table lies, or -1 if it has its default. */
static int64_t field_at(struct source flat, int64_t table, int field)
{
    int64_t layout = table - (int32_t)number_at(flat, table, 4);
    int64_t entry = 4 + 2 * field;
    int64_t offset = entry < number_at(flat, layout, 2) ? number_at(flat, layout + entry, 2) : 0;
    return table >= 0 && offset > 0 ? table + offset : -1;
}

/* The table or vector that a field refers to, or -1. */
static int64_t follow(struct source flat, int64_t table, int field)
{
    int64_t at = field_at(flat, table, field);
    return at < 0 ? -1 : at + number_at(flat, at, 4);
}

static struct source vector_of(struct source flat, int64_t table, int field, int64_t item_size)
{
    int64_t vector = follow(flat, table, field);
    return source_part(flat, vector + 4, number_at(flat, vector, 4) * item_size);
}

static bool read_buffer(struct parts *parts, struct source packed, enum compression compression,
                        struct buffer *out)
{
    struct block block = {compression, packed.memory + packed.start, (size_t)packed.size};
    if (compression != COMPRESSION_NONE && block.size >= 8) {
        int64_t stated = number_at(packed, 0, 8); /* -1 if it did not compress */
        block = (struct block){stated == -1 ? COMPRESSION_NONE : compression, block.bytes + 8,
                               block.size - 8, stated == -1 ? 0 : stated};
    }
    return block.size == 0 || block_decode(parts, block, out);
}

static uint64_t number_in(const struct buffer *buffer, size_t at, size_t size)
{
    return little_endian((const uint8_t *)buffer->bytes + at, size);
}

/*
 * Whether `index` holds offsets of this width, which rise to the end of `values` but for padding.
 */
static bool holds_offsets(const struct buffer *index, size_t width, const struct buffer *values)
{
    uint64_t last = 0;
    for (size_t at = 0; at + width <= index->size; at += width) {
        uint64_t offset = number_in(index, at, width);
        if (offset < last || offset > values->size) {
            return false;
        }
        last = offset;
    }
    return last > 0 && values->size - last < 64;
}

static void write_cut(struct parts *parts, const struct buffer *values, size_t *from, size_t to)
{
    if (to > *from && to <= values->size) {
        part_write_value(parts, values->bytes + *from, to - *from);
        *from = to;
    }
}

/* The views of a column, which say where each long string lies in the buffers that follow them. */
struct views {
    struct buffer entries;
    size_t next; /* the offset of the first entry that has not been used */
    uint64_t buffer_number;
};

/* Passes over short strings, which lie in their views, and returns the next long one or NULL. */
static const uint8_t *next_view(struct views *views)
{
    for (; views->next + VIEW_SIZE <= views->entries.size; views->next += VIEW_SIZE) {
        if (number_in(&views->entries, views->next, 4) > LONGEST_INLINE_VIEW) {
            return (const uint8_t *)views->entries.bytes + views->next;
        }
    }
    return NULL;
}

/* A view is a length, the string's first four bytes, a buffer's number and an offset. */
static bool write_viewed(struct parts *parts, struct views *views, const struct buffer *values)
{
    size_t from = 0;
    for (const uint8_t *view = NULL; (view = next_view(views)); views->next += VIEW_SIZE) {
        uint64_t number = little_endian(view + 8, 4);
        uint64_t offset = little_endian(view + 12, 4);
        if (number > views->buffer_number || offset + 4 > values->size ||
            (number == views->buffer_number && memcmp(view + 4, values->bytes + offset, 4) != 0)) {
            break;
        }
        write_cut(parts, values, &from, offset + little_endian(view, 4));
    }
    bool was_viewed = from > 0;
    views->buffer_number++;
    write_cut(parts, values, &from, values->size);
    return was_viewed;
}

/*
 * Strings lie end to end, which would hide a token's boundaries. The buffer before them says where
 * to cut, and its shape shows that as well as the schema would.
 */
static void write_buffer(struct parts *parts, struct views *before, struct buffer *values)
{
    size_t width = holds_offsets(&before->entries, 4, values)   ? 4
                   : holds_offsets(&before->entries, 8, values) ? 8
                                                                : 0;
    size_t from = 0;
    for (size_t at = 0; width > 0 && at + width <= before->entries.size; at += width) {
        write_cut(parts, values, &from, number_in(&before->entries, at, width));
    }
    if (width > 0) {
        write_cut(parts, values, &from, values->size);
    } else if (write_viewed(parts, before, values)) {
        buffer_free(values);
        return;
    }
    buffer_free(&before->entries);
    *before = (struct views){*values};
}

static void write_records(struct parts *parts, struct source flat, int64_t records,
                          struct source body)
{
    int64_t settings = follow(flat, records, RECORDS_COMPRESSION);
    bool is_zstd = number_at(flat, field_at(flat, settings, COMPRESSION_CODEC), 1) == 1;
    enum compression compression = settings < 0 ? COMPRESSION_NONE
                                   : is_zstd    ? COMPRESSION_ZSTD
                                                : COMPRESSION_LZ4_FRAME;
    struct source list = vector_of(flat, records, RECORDS_BUFFERS, BUFFER_ENTRY_SIZE);
    struct views before = {0};
    for (int64_t at = 0; at < list.size && budget_charge(parts->sink.budget, 1);
         at += BUFFER_ENTRY_SIZE) {
        struct buffer values = {0};
        read_buffer(parts, source_part(body, number_at(list, at, 8), number_at(list, at + 8, 8)),
                    compression, &values);
        write_buffer(parts, &before, &values);
    }
    buffer_free(&before.entries);
}

/* Returns the offset after the message, or -1 if it is not whole. */
static int64_t write_message(struct parts *parts, struct source file, int64_t at)
{
    at += number_at(file, at, 4) == CONTINUATION ? 4 : 0; /* early versions have none */
    int64_t flat_size = number_at(file, at, 4);
    struct source flat = source_part(file, at + 4, flat_size);
    int64_t message = number_at(flat, 0, 4);
    int64_t body_size = number_at(flat, field_at(flat, message, MESSAGE_BODY_SIZE), 8);
    struct source body = source_part(file, at + 4 + flat_size, body_size);
    int64_t type = number_at(flat, field_at(flat, message, MESSAGE_HEADER_TYPE), 1);
    int64_t header = follow(flat, message, MESSAGE_HEADER);
    if (type == HEADER_RECORDS || type == HEADER_DICTIONARY) {
        write_records(parts, flat,
                      type == HEADER_RECORDS ? header : follow(flat, header, DICTIONARY_RECORDS),
                      body);
    } else {
        part_write(parts, flat.memory + flat.start, (size_t)(flat.size + body.size));
    }
    return header >= 0 && flat.size == flat_size && body.size == body_size ? body.start + body.size
                                                                           : -1;
}

/* Returns where the messages end, or -1. */
static int64_t write_stream(struct parts *parts, struct source file)
{
    int64_t at = 0;
    while (at >= 0 && parts_can_go_on(parts) && number_at(file, at, 4) == CONTINUATION &&
           number_at(file, at + 4, 4) > 0) {
        at = write_message(parts, file, at);
    }
    return at;
}

/* Readers find a file's messages by its footer. Returns where that begins, or -1. */
static int64_t write_file(struct parts *parts, struct source file)
{
    int64_t trailer = file.size - TRAILER_SIZE;
    struct source flat =
        source_part(file, trailer - number_at(file, trailer, 4), number_at(file, trailer, 4));
    bool is_whole = flat.size > 0 && source_starts_with(source_part(file, trailer + 4, 6), MAGIC);
    for (int field = FOOTER_DICTIONARIES; field <= FOOTER_RECORDS; field++) {
        struct source blocks = vector_of(flat, number_at(flat, 0, 4), field, BLOCK_ENTRY_SIZE);
        for (int64_t at = 0; is_whole && at < blocks.size; at += BLOCK_ENTRY_SIZE) {
            is_whole = write_message(parts, file, number_at(blocks, at, 7)) >= 0;
        }
    }
    return is_whole ? flat.start : -1;
}

void arrow_decode(struct parts *parts)
{
    struct source file = source_in_memory(parts->bytes, parts->size);
    int64_t rest =
        source_starts_with(file, MAGIC) ? write_file(parts, file) : write_stream(parts, file);
    part_end_values(parts);
    if (rest < 0) {
        parts_report_gap(parts, "this table is damaged or cut short");
    } else {
        base64_search(parts, (size_t)rest, parts->size);
        embedded_search(parts, (size_t)rest, parts->size);
    }
}
