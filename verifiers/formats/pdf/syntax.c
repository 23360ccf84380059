#include "verifiers/formats/pdf/syntax.h"

#include "base/text/encode.h"
#include "base/text/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define MAX_OBJECT_MEMORY (48 * MIB)

enum {
    MAX_DEPTH = 200,
    MAX_TEXT_SIZE = 64 * 1024, /* only the beginning of a string says what kind of link it is */
};

struct parser {
    struct pool *pool;
    struct byte_cursor *cursor;
    struct buffer text;
    size_t memory_used;
    bool is_over_limit;
};

bool pdf_is_space(int byte)
{
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t' || byte == '\f' || byte == 0;
}

static bool is_regular(int byte)
{
    return isalnum(byte) ||
           (byte != CURSOR_END && !pdf_is_space(byte) && !strchr("()<>[]{}/%", byte));
}

void pdf_skip_space(struct byte_cursor *cursor)
{
    bool is_comment = false;
    for (int byte = 0; (byte = byte_cursor_peek(cursor)) != CURSOR_END; cursor->offset++) {
        is_comment = byte == '%' || (is_comment && byte != '\n' && byte != '\r');
        if (!is_comment && !pdf_is_space(byte)) {
            return;
        }
    }
}

static void keep(struct parser *parser, int byte)
{
    if (parser->text.size < MAX_TEXT_SIZE) {
        buffer_add_char(&parser->text, (char)byte);
    }
}

static struct pdf_value take_text(struct parser *parser, enum pdf_type type)
{
    struct pdf_value value = {.type = type, .size = parser->text.size};
    value.text = pool_bytes(parser->pool, parser->text.bytes, value.size);
    parser->memory_used += value.size + sizeof(max_align_t);
    buffer_truncate(&parser->text, 0);
    return value;
}

static struct pdf_value parse_name(struct parser *parser)
{
    struct byte_cursor *cursor = parser->cursor;
    while (is_regular(byte_cursor_peek(cursor))) {
        int byte = byte_cursor_next(cursor);
        if (byte == '#') {
            int64_t after = cursor->offset;
            int high = hex_digit_value(byte_cursor_next(cursor));
            int low = hex_digit_value(byte_cursor_next(cursor));
            if (high >= 0 && low >= 0) {
                byte = high * 16 + low;
            } else {
                cursor->offset = after;
            }
        }
        keep(parser, byte);
    }
    return take_text(parser, PDF_NAME);
}

static bool is_octal(int byte)
{
    return byte >= '0' && byte <= '7';
}

static void parse_escape(struct parser *parser)
{
    static const char letters[] = "nrtbf";
    int byte = byte_cursor_next(parser->cursor);
    const char *letter = byte > 0 ? strchr(letters, byte) : NULL;
    if (is_octal(byte)) {
        byte -= '0';
        for (int more = 2; more > 0 && is_octal(byte_cursor_peek(parser->cursor)); more--) {
            byte = byte * 8 + byte_cursor_next(parser->cursor) - '0';
        }
        keep(parser, byte);
    } else if (byte == '\r') {
        byte_cursor_take(parser->cursor, "\n");
    } else if (byte != '\n') {
        keep(parser, letter ? "\n\r\t\b\f"[letter - letters] : byte);
    }
}

static struct pdf_value parse_literal_string(struct parser *parser)
{
    int64_t depth = 1;
    for (int byte = 0; (byte = byte_cursor_next(parser->cursor)) != CURSOR_END;) {
        depth += (byte == '(') - (byte == ')');
        if (depth == 0) {
            break;
        }
        if (byte == '\\') {
            parse_escape(parser);
        } else {
            keep(parser, byte);
        }
    }
    return take_text(parser, PDF_STRING);
}

static struct pdf_value parse_hex_string(struct parser *parser)
{
    int high = -1;
    for (int byte = 0; (byte = byte_cursor_next(parser->cursor)) != CURSOR_END && byte != '>';) {
        int digit = hex_digit_value(byte);
        if (digit >= 0 && high >= 0) {
            keep(parser, high * 16 + digit);
            high = -1;
        } else if (digit >= 0) {
            high = digit;
        }
    }
    if (high >= 0) {
        keep(parser, high * 16);
    }
    return take_text(parser, PDF_STRING);
}

/* Steps over the generation and the R, if they follow. */
static bool take_rest_of_reference(struct byte_cursor *cursor)
{
    int64_t start = cursor->offset;
    pdf_skip_space(cursor);
    if (byte_cursor_take(cursor, "+") || isdigit(byte_cursor_peek(cursor))) {
        while (isdigit(byte_cursor_peek(cursor))) {
            cursor->offset++;
        }
        pdf_skip_space(cursor);
        if (byte_cursor_take(cursor, "R")) {
            return true;
        }
    }
    cursor->offset = start;
    return false;
}

static struct pdf_value parse_word(struct parser *parser, int first)
{
    bool is_number = isdigit(first) || first == '+' || first == '-' || first == '.';
    keep(parser, first);
    for (int byte = byte_cursor_peek(parser->cursor);
         is_regular(first) && is_regular(byte) && !(is_number && isalpha(byte));
         byte = byte_cursor_peek(parser->cursor)) {
        keep(parser, byte_cursor_next(parser->cursor));
    }
    if (!is_number) {
        return take_text(parser, PDF_KEYWORD);
    }
    int64_t number = strtoll(parser->text.bytes, NULL, 10);
    buffer_truncate(&parser->text, 0);
    return (struct pdf_value){take_rest_of_reference(parser->cursor) ? PDF_REFERENCE : PDF_NUMBER,
                              number};
}

static struct pdf_value parse_value(struct parser *parser, int depth);

static struct pdf_value parse_container(struct parser *parser, enum pdf_type type, int depth)
{
    struct pdf_value container = {type};
    parser->is_over_limit |= depth > MAX_DEPTH;
    while (!parser->is_over_limit) {
        pdf_skip_space(parser->cursor);
        if (byte_cursor_peek(parser->cursor) == CURSOR_END ||
            byte_cursor_take(parser->cursor, type == PDF_ARRAY ? "]" : ">>")) {
            break;
        }
        struct pdf_value item = parse_value(parser, depth + 1);
        bool is_key = type == PDF_DICTIONARY && container.count % 2 == 0;
        if (!is_key || item.type == PDF_NAME) {
            LIST_ADD(parser->pool, &container, item);
        }
        parser->memory_used += sizeof(item);
        parser->is_over_limit |= parser->memory_used > MAX_OBJECT_MEMORY;
    }
    parser->memory_used += (container.capacity - container.count) * sizeof(container);
    container.count -= type == PDF_DICTIONARY ? container.count % 2 : 0;
    return container;
}

static struct pdf_value parse_value(struct parser *parser, int depth)
{
    int byte = byte_cursor_next(parser->cursor);
    switch (byte) {
    case CURSOR_END:
        return (struct pdf_value){PDF_NULL};
    case '/':
        return parse_name(parser);
    case '(':
        return parse_literal_string(parser);
    case '[':
        return parse_container(parser, PDF_ARRAY, depth);
    case '<':
        return byte_cursor_take(parser->cursor, "<")
                   ? parse_container(parser, PDF_DICTIONARY, depth)
                   : parse_hex_string(parser);
    default:
        return parse_word(parser, byte);
    }
}

bool pdf_parse(struct pool *pool, struct byte_cursor *cursor, struct pdf_value *out)
{
    struct parser parser = {pool, cursor};
    pdf_skip_space(cursor);
    *out = parse_value(&parser, 0);
    buffer_free(&parser.text);
    return !parser.is_over_limit;
}

const struct pdf_value *pdf_get(const struct pdf_value *dictionary, const char *key)
{
    static const struct pdf_value missing = {PDF_NULL};
    for (size_t end = dictionary->type == PDF_DICTIONARY ? dictionary->count : 0; end > 0;
         end -= 2) {
        if (text_equal(dictionary->items[end - 2].text, key)) {
            return &dictionary->items[end - 1];
        }
    }
    return &missing;
}

bool pdf_is_name(const struct pdf_value *value, const char *names)
{
    if (value->type != PDF_NAME) {
        return false;
    }
    size_t wanted = strlen(value->text);
    while (*names) {
        size_t length = strcspn(names, " ");
        if (length == wanted && memcmp(names, value->text, length) == 0) {
            return true;
        }
        names += length + (names[length] == ' ');
    }
    return false;
}

int64_t pdf_number_or(const struct pdf_value *value, int64_t otherwise)
{
    return value->type == PDF_NUMBER ? value->number : otherwise;
}
