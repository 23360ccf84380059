/* UTF-8, and spelling out the characters that could fool a reader or a terminal. */
#include "base/text/text.h"

#include <string.h>

size_t utf8_decode(const void *bytes, size_t size, uint32_t *out_code_point)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *at = bytes;
    if (size == 0) {
        return 0;
    }
    if (at[0] < 0x80) {
        *out_code_point = at[0];
        return 1;
    }

    size_t length = at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : 2;
    if (at[0] < 0xc0 || at[0] > 0xf4 || size < length) {
        return 0;
    }
    uint32_t value = at[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80) {
            return 0;
        }
        value = value << 6 | (at[i] & 0x3fU);
    }
    if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff)) {
        return 0;
    }
    *out_code_point = value;
    return length;
}

void utf8_append(struct buffer *out, uint32_t code_point)
{
    static const uint8_t lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t length = code_point < 0x80 ? 1 : code_point < 0x800 ? 2 : code_point < 0x10000 ? 3 : 4;
    uint8_t *bytes = buffer_extend(out, length);
    for (size_t i = length - 1; i > 0; i--) {
        bytes[i] = (uint8_t)(0x80 | (code_point & 0x3f));
        code_point >>= 6;
    }
    bytes[0] = (uint8_t)(lead[length] | code_point);
}

/* How many of the first bytes are valid UTF-8. */
static size_t utf8_span(const char *text, size_t size)
{
    size_t at = 0;
    size_t length = 0;
    uint32_t code_point = 0;
    while ((length = utf8_decode(text + at, size - at, &code_point)) > 0) {
        at += length;
    }
    return at;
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
