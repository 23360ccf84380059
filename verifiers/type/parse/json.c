#include "verifiers/type/parse/parse.h"

#include "verifiers/content/byte_count.h"

#include <string.h>
#include <yajl/yajl_parse.h>

#define MAX_TOKEN_SIZE ((size_t)(32 * MIB))

enum {
    MAX_DEPTH = 100000
};

struct json_parser {
    yajl_handle yajl;
    bool is_lines;
    bool has_advanced; /* a token was completed in this piece */
    size_t depth;
    int64_t line;
    const char *cause;
    size_t values; /* at the top level, of the document or of this line */
};

/* Callbacks return zero to stop the parse. */
static int on_value(void *context)
{
    struct json_parser *parser = context;
    parser->has_advanced = true;
    return parser->depth > 0 || ++parser->values == 1;
}

static int on_boolean(void *context, UNUSED int value)
{
    return on_value(context);
}

/* Taking numbers as text keeps yajl from refusing those that do not fit a machine word. */
static int on_number(void *context, UNUSED const char *text, UNUSED size_t size)
{
    return on_value(context);
}

static int on_string(void *context, UNUSED const unsigned char *text, UNUSED size_t size)
{
    return on_value(context);
}

static int on_open(void *context)
{
    struct json_parser *parser = context;
    return on_value(parser) && ++parser->depth <= MAX_DEPTH;
}

static int on_close(void *context)
{
    struct json_parser *parser = context;
    parser->depth--;
    return true;
}

/* yajl stops at the byte that it cannot take, or just after it. */
static const char *cause_at(const char *text, size_t size, size_t stop)
{
    static const struct {
        const char *bytes;
        const char *cause;
    } causes[] = {
        {"`", "a Markdown code fence"},
        {"/#", "JSON has no comments"},
        {"NI", "JSON has no NaN or Infinity"},
        {"'", "JSON has only double quotes"},
        {"]}", "a comma, or nothing, comes before the closing bracket"},
    };
    for (size_t at = stop > 0 ? stop - 1 : 0; at <= stop && at < size; at++) {
        for (size_t i = 0; text[at] && i < COUNT_OF(causes); i++) {
            if (strchr(causes[i].bytes, text[at])) {
                return causes[i].cause;
            }
        }
    }
    return NULL;
}

static enum parse_status push_piece(struct json_parser *parser, const char *text, size_t size)
{
    for (const char *end = text + size; text < end;) {
        const char *newline = parser->is_lines ? memchr(text, '\n', (size_t)(end - text)) : NULL;
        const char *next = newline ? newline + 1 : end;
        if (yajl_parse(parser->yajl, (const uint8_t *)text, (size_t)(next - text)) !=
            yajl_status_ok) {
            size_t stop = MIN(yajl_get_bytes_consumed(parser->yajl), (size_t)(next - text));
            parser->line += (int64_t)bytes_count(text, stop, '\n');
            parser->cause = cause_at(text, (size_t)(next - text), stop);
            return parser->depth > MAX_DEPTH ? PARSE_BEYOND_US : PARSE_INVALID;
        }
        if (newline && parser->depth > 0) {
            parser->cause = "a document goes on over several lines";
            return PARSE_INVALID;
        }
        parser->line += (int64_t)bytes_count(text, (size_t)(next - text), '\n');
        parser->values = newline ? 0 : parser->values;
        text = next;
    }
    return PARSE_VALID;
}

/* yajl starts an unfinished token over with each piece. Growing the pieces keeps that linear. */
static enum parse_status push_all(struct json_parser *parser, const struct sample *sample)
{
    AUTO_TEXT_READER reader = sample_text(sample);
    AUTO_BUFFER piece = {0};
    size_t unfinished = 0;
    for (bool has_more = true; has_more;) {
        buffer_truncate(&piece, 0);
        while (piece.size <= unfinished / 4 && (has_more = text_reader_next(&reader))) {
            buffer_add(&piece, reader.chunk.bytes, reader.chunk.size);
        }
        parser->has_advanced = false;
        enum parse_status status = push_piece(parser, buffer_text(&piece), piece.size);
        if (status != PARSE_VALID) {
            return status;
        }
        unfinished = parser->has_advanced ? 0 : unfinished + piece.size;
        if (unfinished > MAX_TOKEN_SIZE) {
            return PARSE_BEYOND_US;
        }
    }
    /* Unlike yajl_complete_parse, a newline also exposes a string that was left open. */
    return push_piece(parser, "\n", 1);
}

struct parse parse_json(const struct sample *sample, bool is_lines)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_value,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_open,
        .yajl_end_map = on_close,
        .yajl_start_array = on_open,
        .yajl_end_array = on_close,
    };
    struct json_parser parser = {.is_lines = is_lines, .line = 1};
    parser.yajl = must_have(yajl_alloc(&callbacks, NULL, &parser));
    yajl_config(parser.yajl, yajl_allow_multiple_values, 1);

    enum parse_status status = push_all(&parser, sample);
    yajl_free(parser.yajl);
    bool is_whole = is_lines || (parser.values == 1 && parser.depth == 0);
    if (status == PARSE_VALID && !is_whole) {
        return (struct parse){PARSE_INVALID, .cause = "it ends too soon"};
    }
    return (struct parse){status, .line = parser.line, .cause = parser.cause};
}
