#include "cli/manual/policy_page.h"

#include "base/text/text.h"
#include "cli/manual/roff.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_CHOICES = 8 /* more than these would not fit beside the key */
};

struct page {
    struct pool *pool;
    struct buffer *out;
    json_t *definitions;
};

static const char *description_of(const json_t *schema)
{
    return json_string_value(json_object_get(schema, "description"));
}

/* "duration" for a schema that refers to #/$defs/duration, and otherwise "". */
static const char *referred_name(const json_t *schema)
{
    const char *reference = json_string_value(json_object_get(schema, "$ref"));
    return reference ? basename(reference) : "";
}

/* The schema that has `keyword`: this one, or one of its references, items or alternatives. */
static json_t *find(const struct page *page, json_t *schema, const char *keyword)
{
    if (!schema || json_object_get(schema, keyword)) {
        return schema;
    }
    json_t *found = find(page, json_object_get(page->definitions, referred_name(schema)), keyword);
    json_t *alternatives = json_object_get(schema, "anyOf");
    for (size_t i = 0; !found && i < json_array_size(alternatives); i++) {
        found = find(page, json_array_get(alternatives, i), keyword);
    }
    return found ? found : find(page, json_object_get(schema, "items"), keyword);
}

static const char *spell(const struct page *page, const json_t *value)
{
    char *encoded = must_have(json_dumps(value, JSON_ENCODE_ANY));
    const char *text = json_is_string(value) ? json_string_value(value) : encoded;
    text = pool_text(page->pool, text);
    free(encoded);
    return text;
}

static const char *placeholder(const struct page *page, const char *name)
{
    char *upper = pool_text(page->pool, name);
    for (char *at = upper; *at; at++) {
        *at = (char)toupper((unsigned char)*at);
    }
    return upper;
}

/* "key: DURATION" for a kind of value that the page explains, "key: a|b" for a choice, or "key". */
static const char *usage_of(const struct page *page, const char *key, json_t *schema)
{
    const char *kind = referred_name(schema);
    if (description_of(json_object_get(page->definitions, kind))) {
        return pool_format(page->pool, "%s: %s", key, placeholder(page, kind));
    }
    struct texts words = {0};
    json_t *choices = json_object_get(find(page, schema, "enum"), "enum");
    for (size_t i = 0; i < json_array_size(choices); i++) {
        texts_add_once(page->pool, &words, spell(page, json_array_get(choices, i)));
    }
    return words.count == 0 || words.count > MOST_CHOICES
               ? key
               : pool_format(page->pool, "%s: %s", key, texts_join(page->pool, &words, "|"));
}

static bool is_required(const json_t *map, const char *key)
{
    json_t *required = json_object_get(map, "required");
    for (size_t i = 0; i < json_array_size(required); i++) {
        if (text_equal(json_string_value(json_array_get(required, i)), key)) {
            return true;
        }
    }
    return false;
}

static void write_entry(const struct page *page, const char *usage, const json_t *schema)
{
    json_t *fallback = json_object_get(schema, "default");
    buffer_add_text(page->out, ".TP\n");
    roff_usage(page->out, usage);
    roff_text(page->out, description_of(schema) ? description_of(schema) : "");
    if (fallback) {
        roff_text(page->out, pool_format(page->pool, " By default `%s`.", spell(page, fallback)));
    }
}

/* Writes a map's keys, and then a section for each of them that holds maps itself. */
static void write_keys(const struct page *page, json_t *map, const char *place)
{
    const char *key = NULL;
    json_t *schema = NULL;
    json_object_foreach(json_object_get(map, "properties"), key, schema) {
        write_entry(page, usage_of(page, key, schema), schema);
        buffer_add_text(page->out, is_required(map, key) ? " Required.\n" : "\n");
    }
    json_object_foreach(json_object_get(map, "properties"), key, schema) {
        json_t *inner = find(page, schema, "properties");
        json_t *named = find(page, json_object_get(schema, "additionalProperties"), "properties");
        if (inner || named) {
            const char *path = pool_format(page->pool, "%s%s%s", place, key, inner ? "" : ".NAME");
            buffer_format(page->out, ".SS Under %s\n", path);
            write_keys(page, inner ? inner : named, pool_format(page->pool, "%s.", path));
        }
    }
}

static void write_kinds(const struct page *page)
{
    const char *name = NULL;
    json_t *schema = NULL;
    json_object_foreach(page->definitions, name, schema) {
        if (description_of(schema)) {
            write_entry(page, placeholder(page, name), schema);
            buffer_add_char(page->out, '\n');
        }
    }
}

void policy_page_write(struct buffer *out, json_t *schema)
{
    AUTO_POOL pool = {0};
    struct page page = {&pool, out, json_object_get(schema, "$defs")};
    buffer_add_text(out,
                    ".SH NAME\nholdgate\\-policy \\- the YAML or JSON that holdgate judges by\n"
                    ".SH DESCRIPTION\n");
    roff_text(out, description_of(schema));
    roff_text(out, "\n`holdgate init` prints a first one, and `holdgate oracle list` gives the "
                   "options of each shipped oracle.\n");
    buffer_add_text(out, ".SH KEYS\n");
    write_keys(&page, schema, "");
    buffer_add_text(out, ".SH VALUES\n");
    write_kinds(&page);
    buffer_add_text(out, ".SH SEE ALSO\n.BR holdgate (1)\n");
}
