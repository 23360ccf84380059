/* UTF-8, and spelling out the characters that could fool a reader or a terminal. */
#include "base/text/text.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

size_t utf8_decode(const void *bytes, size_t size, uint32_t *out_code_point)
{
    utf8proc_int32_t code_point = 0;
    utf8proc_ssize_t length = utf8proc_iterate(bytes, (utf8proc_ssize_t)size, &code_point);
    if (length <= 0) {
        return 0;
    }
    *out_code_point = (uint32_t)code_point;
    return (size_t)length;
}

void utf8_append(struct buffer *out, uint32_t code_point)
{
    utf8proc_uint8_t bytes[4];
    buffer_add(out, bytes, (size_t)utf8proc_encode_char((utf8proc_int32_t)code_point, bytes));
}

size_t ascii_span(const char *text, size_t size)
{
    size_t at = 0;
    for (uint64_t word = 0; at + sizeof(word) <= size; at += sizeof(word)) {
        memcpy(&word, text + at, sizeof(word));
        if (word & 0x8080808080808080U) {
            break;
        }
    }
    while (at < size && (uint8_t)text[at] < 0x80) {
        at++;
    }
    return at;
}

size_t utf8_span(const char *text, size_t size)
{
    size_t at = 0;
    uint32_t code_point = 0;
    for (size_t length = 1; length > 0; at += length) {
        at += ascii_span(text + at, size - at);
        length = utf8_decode(text + at, size - at, &code_point);
    }
    return at;
}

static int32_t escaped_unit(const char *at)
{
    bool is_escape = text_starts_with(at, "\\u") && strspn(at + 2, "0123456789abcdefABCDEF") >= 4;
    return is_escape ? (int32_t)strtol((char[]){at[2], at[3], at[4], at[5], '\0'}, NULL, 16) : -1;
}

int32_t unicode_escape_take(const char **cursor)
{
    int32_t unit = escaped_unit(*cursor);
    *cursor += unit < 0 ? 0 : 6;
    int32_t low = unit >= 0xd800 && unit < 0xdc00 ? escaped_unit(*cursor) : -1;
    if (low < 0xdc00 || low >= 0xe000) {
        return unit;
    }
    *cursor += 6;
    return 0x10000 + (unit - 0xd800) * 0x400 + (low - 0xdc00);
}

bool text_is_utf8(const char *text)
{
    size_t size = strlen(text);
    return utf8_span(text, size) == size;
}

char *text_to_utf8(struct pool *pool, const char *text)
{
    AUTO_BUFFER out = {0};
    for (size_t at = 0, size = strlen(text); at < size; at++) {
        size_t valid = utf8_span(text + at, size - at);
        buffer_add(&out, text + at, valid);
        at += valid;
        if (at < size) {
            buffer_format(&out, "\\x%02x", (uint8_t)text[at]);
        }
    }
    return pool_text(pool, buffer_text(&out));
}

bool code_point_is_control(uint32_t code_point)
{
    return code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0);
}

bool code_point_is_bidi_control(uint32_t code_point)
{
    return (code_point >= 0x202a && code_point <= 0x202e) ||
           (code_point >= 0x2066 && code_point <= 0x2069);
}

bool code_point_is_invisible(uint32_t code_point)
{
    static const uint32_t ranges[][2] = {
        {0x00ad, 0x00ad}, {0x061c, 0x061c}, {0x180e, 0x180e}, {0x200b, 0x200f},   {0x2028, 0x202e},
        {0x2060, 0x206f}, {0xfeff, 0xfeff}, {0xfff9, 0xfffb}, {0xe0000, 0xe0fff},
    };
    for (size_t i = 0; i < COUNT_OF(ranges) && code_point >= ranges[i][0]; i++) {
        if (code_point <= ranges[i][1]) {
            return true;
        }
    }
    return code_point_is_control(code_point);
}

static bool is_layout(const char *at, size_t size)
{
    return at[0] == '\n' || at[0] == '\t' || (at[0] == '\r' && size > 1 && at[1] == '\n');
}

void text_escape_into(struct buffer *out, const void *bytes, size_t size, enum escape_mode mode)
{
    const char *text = bytes;
    for (size_t at = 0, length = 0; at < size; at += MAX(length, 1)) {
        uint32_t code_point = 0;
        length = utf8_decode(text + at, size - at, &code_point);
        if (length > 0 && (!code_point_is_invisible(code_point) ||
                           (mode == ESCAPE_KEEP_LINES && is_layout(text + at, size - at)))) {
            buffer_add(out, text + at, length);
        } else if (length <= 1) {
            buffer_format(out, "\\x%02x", (uint8_t)text[at]);
        } else {
            buffer_format(out, "\\u{%04x}", code_point);
        }
    }
}

char *text_escape(struct pool *pool, const char *text)
{
    AUTO_BUFFER out = {0};
    text_escape_into(&out, text, strlen(text), ESCAPE_ONE_LINE);
    return pool_text(pool, buffer_text(&out));
}
