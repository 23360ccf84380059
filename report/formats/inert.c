#include "report/formats/inert.h"

#include "base/text/text.h"

#include <string.h>

static bool is_noncharacter(uint32_t code_point)
{
    return (code_point & 0xfffe) == 0xfffe || (code_point >= 0xfdd0 && code_point <= 0xfdef);
}

static void spell_out(struct buffer *out, const char *text)
{
    AUTO_BUFFER visible = {0};
    text_escape_into(&visible, text, strlen(text), ESCAPE_ONE_LINE);
    for (size_t at = 0, length = 0; at < visible.size; at += length) {
        uint32_t code_point = 0;
        length = utf8_decode(visible.bytes + at, visible.size - at, &code_point);
        if (is_noncharacter(code_point)) {
            buffer_format(out, "\\u{%04x}", code_point);
        } else {
            buffer_add(out, visible.bytes + at, length);
        }
    }
}

static size_t character_start(const char *text, size_t at)
{
    while ((text[at] & 0xc0) == 0x80) {
        at--;
    }
    return at;
}

const char *inert_text(struct pool *pool, const char *text, size_t longest)
{
    AUTO_BUFFER spelled = {0};
    spell_out(&spelled, text ? text : "");
    const char *whole = buffer_text(&spelled);
    if (spelled.size <= longest) {
        return pool_text(pool, whole);
    }
    return pool_format(pool, "%.*s…%s", (int)character_start(whole, longest / 2), whole,
                       whole + character_start(whole, spelled.size - longest / 2));
}

static void add_as_text(struct buffer *out, const char *text)
{
    static const char *const entities[UINT8_MAX + 1] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;", ['\''] = "&#39;",
    };
    AUTO_BUFFER spelled = {0};
    spell_out(&spelled, text ? text : "");
    for (const char *at = buffer_text(&spelled); *at; at++) {
        if (entities[(uint8_t)*at]) {
            buffer_add_text(out, entities[(uint8_t)*at]);
        } else if (text_starts_with(at, "[[")) {
            /* Jenkins and GitLab take [[ATTACHMENT|PATH]] in a test's output as an order. */
            buffer_add_text(out, "\\x5b");
        } else {
            buffer_add_char(out, *at);
        }
    }
}

void markup_format(struct buffer *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    for (const char *at = format; *at; at++) {
        if (text_starts_with(at, "%s")) {
            add_as_text(out, va_arg(args, const char *));
            at += strlen("s");
        } else if (text_starts_with(at, "%zu")) {
            buffer_format(out, "%zu", va_arg(args, size_t));
            at += strlen("zu");
        } else {
            buffer_add_char(out, *at);
        }
    }
    va_end(args);
}
