#include "quarantine/policy/spelling.h"

#include "base/data/codec.h"
#include "base/text/encoding.h"
#include "base/text/text.h"

#include <string.h>

#define NO_BREAK_SPACE "\xc2\xa0"

/* What cannot be converted comes out as broken UTF-8, which the parser refuses by its line. */
void spelling_decode(const char *text, size_t size, struct buffer *out)
{
    CLEANUP(decoder_close) struct decoder decoder;
    decoder_open(&decoder, encoding_of_document(text, size), "\xff");
    decoder_convert(&decoder, text, size, true, out);
}

/* YAML has no surrogate pairs, and refuses or folds some characters that JSON takes raw. */
static const char *respell_string(const char *at, const char *end, struct buffer *out)
{
    buffer_add_char(out, *at++);
    for (size_t length = 0; *at != '"'; at += length) {
        const char *after_escape = at;
        int32_t escaped = unicode_escape_take(&after_escape);
        if (escaped > 0xffff) {
            buffer_format(out, "\\U%08x", (unsigned)escaped);
            length = (size_t)(after_escape - at);
            continue;
        }
        uint32_t character = 0;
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
    if (text_starts_with(start, "```") || text_starts_with(start, "~~~")) {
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
