#include "quarantine/policy/spelling.h"

#include "base/data/codec.h"
#include "base/text/text.h"

#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

static bool is_high_surrogate(uint32_t unit)
{
    return unit >= 0xd800 && unit < 0xdc00;
}

static uint32_t join_surrogates(uint32_t high, uint32_t low)
{
    return 0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00);
}

static uint32_t unit_at(const uint8_t *at, bool is_big_endian)
{
    return (uint32_t)at[!is_big_endian] << 8 | at[is_big_endian];
}

/* Half a pair comes out as broken UTF-8, which the parser refuses. */
static void decode_utf16(const uint8_t *at, size_t size, bool is_big_endian, struct buffer *out)
{
    for (const uint8_t *end = at + size; at < end; at += 2) {
        uint32_t unit = unit_at(at, is_big_endian);
        uint32_t next = at + 2 < end ? unit_at(at + 2, is_big_endian) : 0;
        bool is_pair = is_high_surrogate(unit) && next >= 0xdc00 && next < 0xe000;
        utf8_append(out, is_pair ? join_surrogates(unit, next) : unit);
        at += is_pair ? 2 : 0;
    }
}

/* A document begins with ASCII, so UTF-16 shows by its mark or by the zero half of that. */
void spelling_decode(const char *text, size_t size, struct buffer *out)
{
    const uint8_t *bytes = (const uint8_t *)text;
    bool is_even = size > 0 && size % 2 == 0;
    if (is_even && (unit_at(bytes, false) == 0xfeff || bytes[1] == 0)) {
        decode_utf16(bytes, size, false, out);
    } else if (is_even && (unit_at(bytes, true) == 0xfeff || bytes[0] == 0)) {
        decode_utf16(bytes, size, true, out);
    } else {
        buffer_add(out, text, size);
    }
    if (text_starts_with(buffer_text(out), BYTE_ORDER_MARK)) {
        buffer_drop_front(out, strlen(BYTE_ORDER_MARK));
    }
}

/* The value of the \uXXXX at `at`, or 0 if there is none. */
static uint32_t escaped_unit(const char *at)
{
    return text_starts_with(at, "\\u")
               ? (uint32_t)strtoul((char[]){at[2], at[3], at[4], at[5], '\0'}, NULL, 16)
               : 0;
}

/* YAML has no surrogate pairs, and refuses or folds some characters that JSON takes raw. */
static const char *respell_string(const char *at, const char *end, struct buffer *out)
{
    buffer_add_char(out, *at++);
    for (size_t length = 0; *at != '"'; at += length) {
        uint32_t character = escaped_unit(at);
        if (is_high_surrogate(character)) {
            buffer_format(out, "\\U%08x", join_surrogates(character, escaped_unit(at + 6)));
            length = 12;
            continue;
        }
        length = utf8_decode(at, (size_t)(end - at), &character) + (*at == '\\');
        if (code_point_is_invisible(character) || character == 0xfffe || character == 0xffff) {
            buffer_format(out, "\\U%08x", character);
        } else {
            buffer_add(out, at, length);
        }
    }
    buffer_add_char(out, '"');
    return at + 1;
}

/* The JSON must be valid. YAML also wants no tabs, and each colon on the line of its key. */
static void respell_json(const char *at, const char *end, struct buffer *out)
{
    while (at < end) {
        if (*at == '"') {
            at = respell_string(at, end, out);
            buffer_add_text(out, at[strspn(at, " \t\r\n")] == ':' ? ":" : "");
        } else {
            buffer_add(out, *at == '\t' || *at == ':' ? " " : at, 1);
            at++;
        }
    }
}

void spelling_normalize(const char *text, size_t size, struct buffer *out)
{
    AUTO_BUFFER decoded = {0};
    spelling_decode(text, size, &decoded);
    text = buffer_text(&decoded);
    AUTO_JSON *json = json_loadb(text, decoded.size, JSON_DECODE_INT_AS_REAL, NULL);
    if (json) {
        respell_json(text, text + decoded.size, out);
    } else {
        buffer_add(out, text, decoded.size);
    }
}

const char *spelling_slip_in_scalar(const char *text)
{
    if (text_starts_with(text, NO_BREAK_SPACE) || text_ends_with(text, NO_BREAK_SPACE) ||
        text_starts_with(text, "-" NO_BREAK_SPACE) || strstr(text, ":" NO_BREAK_SPACE)) {
        return "a no-break space, as web pages have them; type a plain space";
    }
    if (text_starts_with(text, "“") || text_starts_with(text, "‘") || text_starts_with(text, "„")) {
        return "typographic quotes; type straight ones";
    }
    if (text_starts_with(text, "// ") || text_starts_with(text, "/* ")) {
        return "a comment in the style of C; begin it with #";
    }
    return NULL;
}

static const char *slip_in_line(const char *line)
{
    const char *start = line + strspn(line, " ");
    if (text_starts_with(start, "```")) {
        return "a Markdown code fence; remove it";
    }
    if (*start == '\t') {
        return "a tab for indentation; indent with spaces";
    }
    return *start == '#' ? NULL : spelling_slip_in_scalar(start);
}

const char *spelling_slip_before(const char *text, size_t *line)
{
    const char *nearest = NULL;
    AUTO_BUFFER copy = {0};
    for (size_t number = 1, last = *line; number <= last && *text; number++) {
        buffer_truncate(&copy, 0);
        buffer_add(&copy, text, strcspn(text, "\r\n"));
        text += copy.size;
        text += text_starts_with(text, "\r\n") ? 2 : *text != '\0';
        const char *slip = slip_in_line(buffer_text(&copy));
        if (slip) {
            nearest = slip;
            *line = number;
        }
    }
    return nearest;
}

static bool ends_a_line(const char *start, const char *end)
{
    static const char *const breaks[] = {"\n", "\r", "\xc2\x85", "\xe2\x80\xa8", "\xe2\x80\xa9"};
    for (size_t i = 0; i < COUNT_OF(breaks); i++) {
        size_t length = strlen(breaks[i]);
        if ((size_t)(end - start) >= length && text_starts_with(end - length, breaks[i])) {
            return true;
        }
    }
    return false;
}

const char *spelling_find_tag_directive(const char *text)
{
    for (const char *at = text; (at = strstr(at, "%TAG")); at++) {
        if (at == text || ends_a_line(text, at)) {
            return at;
        }
    }
    return NULL;
}
