#include "base/text/redactor_graph.h"

#include "base/text/encode.h"
#include "base/text/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

struct builder {
    struct pool *pool;
    struct redactor *redactor;
    const char *name;
};

static struct spelling_node *new_node(struct builder *builder)
{
    struct spelling_node *node = POOL_NEW(builder->pool, struct spelling_node);
    node->index = builder->redactor->node_count++;
    return node;
}

static void add_edge(struct builder *builder, struct spelling_node *from, int byte,
                     struct spelling_node *to)
{
    struct spelling_edge *edge = POOL_NEW(builder->pool, struct spelling_edge);
    *edge = (struct spelling_edge){(uint8_t)byte, to, from->edges};
    from->edges = edge;
}

/* A path that reads `escape`, with its hex digits in either case unless it is a short one. */
static void add_escape(struct builder *builder, struct spelling_node *from, const char *escape,
                       struct spelling_node *to)
{
    bool is_short = strlen(escape) <= 2;
    for (; *escape; escape++) {
        struct spelling_node *next = escape[1] ? new_node(builder) : to;
        add_edge(builder, from, *escape, next);
        if (!is_short && *escape >= 'A' && *escape <= 'F') {
            add_edge(builder, from, tolower(*escape), next);
        }
        from = next;
    }
}

/* A byte that is not UTF-8 is taken for Latin-1. */
static size_t next_character(const char *text, uint32_t *out_code_point)
{
    *out_code_point = (uint8_t)*text;
    size_t length = utf8_decode(text, strnlen(text, 4), out_code_point);
    return MAX(length, 1);
}

static size_t utf16_units(uint32_t code_point, uint16_t units[2])
{
    if (code_point < 0x10000) {
        units[0] = (uint16_t)code_point;
        return 1;
    }
    units[0] = (uint16_t)(0xd800 + ((code_point - 0x10000) >> 10));
    units[1] = (uint16_t)(0xdc00 + (code_point & 0x3ff));
    return 2;
}

static void add_character_escapes(struct builder *builder, struct spelling_node *from,
                                  uint32_t code_point, struct spelling_node *to)
{
    static const struct {
        uint32_t code_point;
        const char *escape;
    } short_escapes[] = {
        {'"', "\\\""}, {'\\', "\\\\"}, {'/', "\\/"},  {'\b', "\\b"}, {'\f', "\\f"},
        {'\n', "\\n"}, {'\r', "\\r"},  {'\t', "\\t"}, {' ', "+"},    {'\n', "\r\n"},
    };
    for (size_t i = 0; i < COUNT_OF(short_escapes); i++) {
        if (short_escapes[i].code_point == code_point) {
            add_escape(builder, from, short_escapes[i].escape, to);
        }
    }

    uint16_t units[2] = {0};
    char escape[sizeof("\\uD800\\uDC00")];
    bool is_pair = utf16_units(code_point, units) == 2;
    snprintf(escape, sizeof(escape), "\\u%04X\\u%04X", units[0], units[1]);
    escape[is_pair ? 12 : 6] = '\0';
    add_escape(builder, from, escape, to);
}

/* One byte, as it is or as a URL has it. */
static void add_byte(struct builder *builder, struct spelling_node *from, char byte,
                     struct spelling_node *to)
{
    char escape[sizeof("%FF")];
    snprintf(escape, sizeof(escape), "%%%02X", (uint8_t)byte);
    add_edge(builder, from, byte, to);
    add_escape(builder, from, escape, to);
}

/* Lets one line break come before the edges that `node` has so far. */
static void allow_line_break(struct builder *builder, struct spelling_node *node)
{
    struct spelling_node *after = new_node(builder);
    after->edges = node->edges;
    add_escape(builder, node, "\n", after);
    add_escape(builder, node, "\r\n", after);
    add_escape(builder, node, "\\n", after);
}

static void add_plain(struct builder *builder, const char *value)
{
    struct spelling_node *node = &builder->redactor->root;
    while (*value) {
        struct spelling_node *start = node;
        uint32_t code_point = 0;
        for (size_t left = next_character(value, &code_point); left > 0; left--) {
            struct spelling_node *next = new_node(builder);
            add_byte(builder, node, *value++, next);
            node = next;
        }
        add_character_escapes(builder, start, code_point, node);
    }
    node->name = builder->name;
}

static void add_utf16(struct builder *builder, const char *value, bool is_big_endian)
{
    struct spelling_node *node = &builder->redactor->root;
    while (*value) {
        uint32_t code_point = 0;
        uint16_t units[2];
        value += next_character(value, &code_point);
        for (size_t i = 0, size = 2 * utf16_units(code_point, units); i < size; i++) {
            struct spelling_node *next = new_node(builder);
            add_edge(builder, node, i % 2 == is_big_endian ? units[i / 2] : units[i / 2] >> 8,
                     next);
            node = next;
        }
    }
    node->name = builder->name;
}

static void add_hex(struct builder *builder, const char *value)
{
    char *digits = pool_array(builder->pool, strlen(value) + 1, 2);
    hex_encode(value, strlen(value), digits);

    struct spelling_node *node = &builder->redactor->root;
    for (size_t i = 0; digits[i]; i++) {
        struct spelling_node *next = new_node(builder);
        add_edge(builder, node, digits[i], next);
        add_edge(builder, node, toupper(digits[i]), next);
        if (i > 0 && i % 2 == 0) {
            allow_line_break(builder, node);
        }
        node = next;
    }
    node->name = builder->name;
}

/*
 * The value as it appears after `shift` other bytes. The digits that it shares with its neighbours
 * cannot be known, so the match is complete without them, and goes on if the value comes last.
 */
static void add_base64(struct builder *builder, const char *value, size_t shift)
{
    const char *shifted = pool_format(builder->pool, "%*s%s", (int)shift, "", value);
    const char *digits = base64_encode(builder->pool, shifted, strlen(shifted));
    size_t first = (shift * 8 + 5) / 6;
    size_t end_of_known = strlen(shifted) * 8 / 6;

    struct spelling_node *node = &builder->redactor->root;
    for (size_t i = first; digits[i]; i++) {
        struct spelling_node *next = new_node(builder);
        add_byte(builder, node, digits[i], next);
        if (!isalnum(digits[i])) {
            add_character_escapes(builder, node, (uint8_t)digits[i], next);
        }
        if (digits[i] == '+' || digits[i] == '/') {
            add_edge(builder, node, digits[i] == '+' ? '-' : '_', next);
        }
        if (i > first && i < end_of_known) {
            allow_line_break(builder, node);
        }
        node = next;
        node->name = i + 1 >= end_of_known ? builder->name : NULL;
    }
}

struct redactor *redactor_new(struct pool *pool, const struct pairs *secrets)
{
    struct redactor *redactor = POOL_NEW(pool, struct redactor);
    redactor->node_count = 1;
    LIST_EACH(secret, secrets) {
        struct builder builder = {pool, redactor, pool_text(pool, secret->key)};
        add_plain(&builder, secret->value);
        add_utf16(&builder, secret->value, false);
        add_utf16(&builder, secret->value, true);
        add_hex(&builder, secret->value);
        for (size_t shift = 0; shift < 3; shift++) {
            add_base64(&builder, secret->value, shift);
        }
    }

    for (const struct spelling_edge *one = redactor->root.edges; one; one = one->next) {
        for (const struct spelling_edge *two = one->to->edges; two; two = two->next) {
            redactor->can_begin[one->byte][two->byte] = true;
        }
    }
    return redactor;
}

bool redactor_is_empty(const struct redactor *redactor)
{
    return !redactor->root.edges;
}
