#include "verifiers/content/text_reader.h"

#include "base/text/text.h"
#include "verifiers/content/byte_count.h"

#include <endian.h>
#include <string.h>

enum {
    CHUNK_SIZE = 64 * 1024,
    REPLACEMENT_CHARACTER = 0xfffd
};

/* The longer marks come first: UTF-32LE's begins with UTF-16LE's. */
static const struct byte_order_mark {
    const char *bytes;
    size_t size;
    enum text_encoding encoding;
} marks[] = {
    {"\xff\xfe\0\0", 4, ENCODING_UTF32LE}, {"\0\0\xfe\xff", 4, ENCODING_UTF32BE},
    {"\xef\xbb\xbf", 3, ENCODING_BYTES},   {"\xff\xfe", 2, ENCODING_UTF16LE},
    {"\xfe\xff", 2, ENCODING_UTF16BE},
};

static const struct byte_order_mark *find_mark(const uint8_t *head, size_t size)
{
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (size >= marks[i].size && memcmp(head, marks[i].bytes, marks[i].size) == 0) {
            return &marks[i];
        }
    }
    return NULL;
}

static size_t unit_size(enum text_encoding encoding)
{
    return encoding >= ENCODING_UTF32LE ? 4 : encoding >= ENCODING_UTF16LE ? 2 : 1;
}

static inline uint32_t unit_at(const uint8_t *bytes, enum text_encoding encoding)
{
    if (unit_size(encoding) == 2) {
        uint16_t unit = 0;
        memcpy(&unit, bytes, sizeof(unit));
        return encoding == ENCODING_UTF16BE ? be16toh(unit) : le16toh(unit);
    }
    uint32_t unit = 0;
    memcpy(&unit, bytes, sizeof(unit));
    return encoding == ENCODING_UTF32BE ? be32toh(unit) : le32toh(unit);
}

/* A few stray controls do not make a file binary: a reader of text would skip them too. */
static bool reads_as_text(const uint8_t *head, size_t size, enum text_encoding encoding)
{
    size_t step = unit_size(encoding);
    size_t units = size / step;
    size_t most_stray = units / 64;
    if (step == 1) {
        return bytes_count_stray_controls(head, size) <= most_stray;
    }
    size_t stray = 0;
    size_t ascii = 0;
    for (size_t i = 0; i < units && stray <= most_stray; i++) {
        uint32_t unit = unit_at(head + i * step, encoding);
        stray += unit < 0x80 && is_stray_control((uint8_t)unit);
        ascii += unit < 0x80;
    }
    return stray <= most_stray && units > 1 && ascii > units / 8;
}

enum text_encoding text_encoding_guess(const uint8_t *head, size_t size)
{
    const struct byte_order_mark *mark = find_mark(head, size);
    if (mark) {
        return mark->encoding;
    }
    size = MIN(size, 8 * 1024);
    for (enum text_encoding guess = ENCODING_BYTES; guess <= ENCODING_UTF32BE; guess++) {
        if (reads_as_text(head, size, guess)) {
            return guess;
        }
    }
    return ENCODING_BINARY;
}

/* These two append whole characters, and return how many bytes they used. */
static size_t copy_bytes(const uint8_t *raw, size_t size, bool is_last, struct buffer *out)
{
    for (size_t back = 1; !is_last && back <= 3; back++) {
        if (raw[size - back] >= 0xc0) {
            size -= back;
            break;
        }
    }
    buffer_add(out, raw, size);
    return size;
}

static size_t convert_units(const uint8_t *raw, size_t size, bool is_last,
                            enum text_encoding encoding, struct buffer *out)
{
    size_t step = unit_size(encoding);
    size_t stop = is_last ? size : size - step;
    size_t at = 0;
    for (; at + step <= stop; at += step) {
        uint32_t value = unit_at(raw + at, encoding);
        uint32_t next = at + 2 * step <= size ? unit_at(raw + at + step, encoding) : 0;
        if (step == 2 && value >> 10 == 0xd800 >> 10 && next >> 10 == 0xdc00 >> 10) {
            value = 0x10000 + ((value & 0x3ff) << 10 | (next & 0x3ff));
            at += step;
        }
        bool is_valid = value <= 0x10ffff && (value < 0xd800 || value > 0xdfff);
        utf8_append(out, is_valid ? value : REPLACEMENT_CHARACTER);
    }
    return is_last ? size : at;
}

bool text_reader_next(struct text_reader *reader)
{
    uint8_t raw[CHUNK_SIZE];
    size_t size = source_read(reader->source, reader->offset, raw, sizeof(raw));
    bool is_last = reader->offset + (int64_t)size == reader->source.size;
    const struct byte_order_mark *mark = reader->offset == 0 ? find_mark(raw, size) : NULL;
    size_t used = mark && mark->encoding == reader->encoding ? mark->size : 0;

    buffer_truncate(&reader->chunk, 0);
    if (size > used && unit_size(reader->encoding) == 1) {
        used += copy_bytes(raw + used, size - used, is_last, &reader->chunk);
    } else if (size > used) {
        used += convert_units(raw + used, size - used, is_last, reader->encoding, &reader->chunk);
    }
    reader->offset += (int64_t)used;
    return reader->chunk.size > 0;
}

void text_reader_free(struct text_reader *reader)
{
    buffer_free(&reader->chunk);
}
