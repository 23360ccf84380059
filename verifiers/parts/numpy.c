/* The strings of a NumPy array, which are UTF-32 and padded to one width with nothing between. */
#include "base/text/text.h"
#include "verifiers/parts/decoders.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define WIDEST_RECORD GIB

struct text_field {
    size_t offset;
    size_t length; /* in characters */
    bool is_big_endian;
};

struct record {
    LIST_OF(struct text_field);
    size_t size;
};

/*
 * The header lists each field's type, such as '<U12', in order. False if one of them has a shape of
 * its own, or holds objects, in which case the array is a pickle.
 */
static bool read_record(struct pool *pool, const char *header, struct record *out)
{
    for (const char *at = header; (at = strchr(at, '\'')); at++) {
        if (!at[1] || !strchr("<>|", at[1]) || !isalpha((uint8_t)at[2])) {
            continue;
        }
        char *rest = NULL;
        size_t count = strtoul(at + 3, &rest, 10);
        if (at[2] == 'U') {
            LIST_ADD(pool, out, (struct text_field){out->size, count, at[1] == '>'});
        }
        out->size += MIN(count, (size_t)WIDEST_RECORD) * (at[2] == 'U' ? 4 : 1);
        if (at[2] == 'O' || out->size >= WIDEST_RECORD || text_starts_with(rest, "', (")) {
            return false;
        }
    }
    return !strstr(header, "], (");
}

static void write_string(struct parts *parts, const uint8_t *record, const struct text_field *field,
                         struct buffer *text)
{
    buffer_truncate(text, 0);
    for (size_t i = 0; i < field->length; i++) {
        const uint8_t *unit = record + field->offset + i * 4;
        uint64_t character = field->is_big_endian ? big_endian(unit, 4) : little_endian(unit, 4);
        if (character > 0 && character <= 0x10ffff) {
            utf8_append(text, (uint32_t)character);
        }
    }
    buffer_add_char(text, '\n');
    part_write(parts, text->bytes, text->size);
}

void numpy_decode(struct parts *parts)
{
    enum {
        VERSION_AT = 6,
        HEADER_SIZE_AT = 8
    };
    AUTO_POOL pool = {0};
    AUTO_BUFFER text = {0};
    size_t width = parts->bytes[VERSION_AT] == 1 ? 2 : 4;
    size_t start = HEADER_SIZE_AT + width;
    size_t at = start + little_endian(parts->bytes + HEADER_SIZE_AT, width);
    struct record record = {0};
    if (at > MIN(parts->size, (size_t)MIB) ||
        !read_record(&pool, pool_bytes(&pool, parts->bytes + start, at - start), &record)) {
        parts_report_gap(parts, "this array is damaged, or has strings in nested fields");
        return;
    }
    for (; record.size > 0 && record.size <= parts->size - at && parts_can_go_on(parts);
         at += record.size) {
        LIST_EACH(field, &record) {
            write_string(parts, parts->bytes + at, field, &text);
        }
    }
    part_end_values(parts);
    base64_search(parts, 0, parts->size);
}
