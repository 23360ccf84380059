#include "parse.h"

#include "number.h"

#include "base/text/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_DEPTH = 1000,
    MOST_VALUES = 12 * 1000 * 1000
};

struct parser {
    struct arena *arena;
    const char *start;
    const char *at;
    const char *end;
    uint32_t line;
    int depth;
    size_t values;
    struct buffer string;  /* the one being read */
    struct buffer pending; /* the items of the containers that are still open */
    struct parse_problem *problem;
};

static bool parse_value(struct parser *parser, struct json *out);

/* Parsing may go on after this, because a fault of syntax further on is the firmer answer. */
PRINTF_LIKE(3, 4)
static bool undecided(struct parser *parser, uint32_t line, const char *format, ...)
{
    struct parse_problem *problem = parser->problem;
    if (!problem->message[0]) {
        va_list args;
        va_start(args, format);
        vsnprintf(problem->message, sizeof(problem->message), format, args);
        va_end(args);
        problem->line = line;
    }
    return false;
}

/* What people and programs put where JSON allows none. */
static const char *likely_cause(const struct parser *parser)
{
    static const struct {
        const char *text;
        const char *cause;
    } causes[] = {
        {"```", "; remove the Markdown code fence"},
        {"//", "; JSON has no comments"},
        {"/*", "; JSON has no comments"},
        {"#", "; JSON has no comments"},
        {"NaN", "; JSON has no NaN"},
        {"Infinity", "; JSON has no Infinity"},
        {"'", "; JSON has only double quotes"},
        {"“", "; these quotes are typographic"},
        {"\xc2\xa0", "; this is a no-break space"},
    };
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        if (strncmp(parser->at, causes[i].text, strlen(causes[i].text)) == 0) {
            return causes[i].cause;
        }
    }
    const char *gap = parser->at;
    while (gap > parser->start && strchr(" \t\r\n", gap[-1])) {
        gap--;
    }
    if (gap == parser->start) {
        return parser->at == parser->end ? "; it is empty" : "";
    }
    if (gap[-1] == ',' && (*parser->at == '}' || *parser->at == ']')) {
        return "; remove the comma before it";
    }
    if (parser->depth > 0 || gap == parser->at || !strchr("\r\n", parser->at[-1])) {
        return "";
    }
    return parser->at[-1] == '\r' ? "; in JSON Lines, a line ends with LF, not CR alone"
                                  : "; for JSON Lines, set `lines: true`";
}

static bool expected(struct parser *parser, const char *what)
{
    struct parse_problem *problem = parser->problem;
    unsigned char byte = (unsigned char)*parser->at;
    char found[32] = "the end of the text";
    if (parser->at < parser->end) {
        snprintf(found, sizeof(found), byte >= ' ' && byte < 0x7f ? "'%c'" : "byte 0x%02x", byte);
    }
    *problem = (struct parse_problem){.is_malformed = true, .line = parser->line};
    snprintf(problem->message, sizeof(problem->message), "not JSON: expected %s, found %s%s", what,
             found, likely_cause(parser));
    return false;
}

static void skip_space(struct parser *parser)
{
    for (const char *at = parser->at; *at == ' ' || *at == '\n' || *at == '\t' || *at == '\r';) {
        parser->line += *at == '\n';
        parser->at = ++at;
    }
}

static bool accept(struct parser *parser, char wanted)
{
    bool is_there = *parser->at == wanted;
    parser->at += is_there;
    return is_there;
}

static bool accept_token(struct parser *parser, char wanted)
{
    skip_space(parser);
    return accept(parser, wanted);
}

static bool parse_digits(struct parser *parser)
{
    size_t count = strspn(parser->at, "0123456789");
    parser->at += count;
    return count > 0 || expected(parser, "a digit");
}

static bool parse_exponent(struct parser *parser)
{
    parser->at += *parser->at == '+' || *parser->at == '-';
    if (strspn(parser->at + strspn(parser->at, "0"), "0123456789") > MOST_EXPONENT_DIGITS) {
        undecided(parser, parser->line, "an exponent has over %d digits", MOST_EXPONENT_DIGITS);
    }
    return parse_digits(parser);
}

static bool parse_number(struct parser *parser, struct json *out)
{
    const char *start = parser->at;
    accept(parser, '-');
    if ((!accept(parser, '0') && !parse_digits(parser)) ||
        (accept(parser, '.') && !parse_digits(parser)) ||
        ((accept(parser, 'e') || accept(parser, 'E')) && !parse_exponent(parser))) {
        return false;
    }
    out->kind = JSON_NUMBER;
    out->size = (uint32_t)(parser->at - start);
    out->text = arena_copy(parser->arena, start, out->size);
    return true;
}

static bool parse_escape(struct parser *parser)
{
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    int32_t code = unicode_escape_take(&parser->at);
    if (code >= 0) {
        utf8_append(&parser->string, (uint32_t)code);
        return true;
    }
    const char *letter = memchr(letters, *++parser->at, sizeof(letters) - 1);
    if (!letter) {
        return expected(parser, "an escape such as \\n or \\u00e9 after the backslash");
    }
    buffer_add_char(&parser->string, meanings[letter - letters]);
    parser->at++;
    return true;
}

/* Starts after the opening quote. */
static bool parse_string(struct parser *parser, const char **out_text, uint32_t *out_size)
{
    buffer_truncate(&parser->string, 0);
    while (!accept(parser, '"')) {
        const unsigned char *at = (const unsigned char *)parser->at;
        size_t size =
            *at < 0x80 ? 1 : utf8_decode(at, (size_t)(parser->end - parser->at), &(uint32_t){0});
        if (size == 0 || *at < ' ') {
            return expected(parser,
                            size == 0 ? "valid Unicode text, such as UTF-8" : "the closing quote");
        }
        if (*parser->at != '\\') {
            buffer_add(&parser->string, parser->at, size);
            parser->at += size;
        } else if (!parse_escape(parser)) {
            return false;
        }
    }
    *out_size = (uint32_t)parser->string.size;
    *out_text = arena_copy(parser->arena, parser->string.bytes, parser->string.size);
    return true;
}

static bool parse_key(struct parser *parser, struct json *member)
{
    return (accept_token(parser, '"') || expected(parser, "a key in double quotes")) &&
           parse_string(parser, &member->key, &member->key_size) &&
           (accept_token(parser, ':') || expected(parser, "':'"));
}

static void sort_members(struct parser *parser, struct json *members, size_t count)
{
    qsort(members, count, sizeof(*members), json_compare_keys);
    for (size_t i = 1; i < count; i++) {
        if (json_compare_keys(&members[i - 1], &members[i]) == 0) {
            undecided(parser, members[i].line,
                      "the key %s appears twice, and readers differ on which one counts",
                      json_key_excerpt(&members[i]).text);
            return;
        }
    }
}

static bool parse_items(struct parser *parser, bool has_keys)
{
    char closer = has_keys ? '}' : ']';
    if (accept_token(parser, closer)) {
        return true;
    }
    do {
        struct json item = {0};
        if ((has_keys && !parse_key(parser, &item)) || !parse_value(parser, &item)) {
            return false;
        }
        buffer_add(&parser->pending, (const char *)&item, sizeof(item));
    } while (accept_token(parser, ','));
    return accept(parser, closer) || expected(parser, has_keys ? "',' or '}'" : "',' or ']'");
}

static bool parse_container(struct parser *parser, enum json_kind kind, struct json *out)
{
    size_t start = parser->pending.size;
    if (++parser->depth > MOST_DEPTH) {
        return undecided(parser, parser->line, "it is nested over %d levels deep", MOST_DEPTH);
    }
    if (!parse_items(parser, kind == JSON_OBJECT)) {
        return false;
    }
    size_t size = parser->pending.size - start;
    struct json *items = arena_copy(parser->arena, buffer_text(&parser->pending) + start, size);
    out->kind = kind;
    out->items = items;
    out->size = (uint32_t)(size / sizeof(*items));
    if (kind == JSON_OBJECT) {
        sort_members(parser, items, out->size);
    }
    buffer_truncate(&parser->pending, start);
    parser->depth--;
    return true;
}

static bool parse_word(struct parser *parser, struct json *out)
{
    static const char *const words[] = {"null", "true", "false"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        size_t size = strlen(words[i]);
        if (strncmp(parser->at, words[i], size) == 0) {
            out->kind = i == 0 ? JSON_NULL : JSON_BOOLEAN;
            out->text = words[i];
            out->size = (uint32_t)size;
            parser->at += size;
            return true;
        }
    }
    return expected(parser, "a value");
}

static bool parse_value(struct parser *parser, struct json *out)
{
    skip_space(parser);
    out->line = parser->line;
    if (++parser->values > MOST_VALUES) {
        return undecided(parser, parser->line, "it holds over %d values", MOST_VALUES);
    }
    if (accept(parser, '{')) {
        return parse_container(parser, JSON_OBJECT, out);
    }
    if (accept(parser, '[')) {
        return parse_container(parser, JSON_ARRAY, out);
    }
    if (accept(parser, '"')) {
        out->kind = JSON_STRING;
        return parse_string(parser, &out->text, &out->size);
    }
    bool is_number = *parser->at == '-' || isdigit((unsigned char)*parser->at);
    return is_number ? parse_number(parser, out) : parse_word(parser, out);
}

const struct json *parse_json(struct arena *arena, const char *text, size_t size,
                              struct parse_problem *problem)
{
    struct parser parser = {arena, text, text, text + size, .line = 1, .problem = problem};
    struct json *root = arena_take(arena, sizeof(*root));
    *problem = (struct parse_problem){0};
    if (parse_value(&parser, root)) {
        skip_space(&parser);
        if (parser.at < parser.end) {
            expected(&parser, "nothing after the value");
        }
    }
    buffer_free(&parser.string);
    buffer_free(&parser.pending);
    return problem->message[0] ? NULL : root;
}
