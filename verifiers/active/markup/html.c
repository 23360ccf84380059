#include "verifiers/active/markup/html.h"

#include "verifiers/active/markup/html_tree.h"

#include <ctype.h>
#include <string.h>

#define MAX_TEXT_SIZE (32 * MIB)
#define WHITE_SPACE " \t\r\n\f"

/* The next three tell, without parsing, where script could be. They may only err towards yes. */
static bool could_open_script(const char *name)
{
    static const char *const names[] = {"script", "object", "embed", "applet",
                                        "iframe", "frame",  "set",   "animate"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (tolower((uint8_t)*name) == names[i][0] &&
            strncasecmp(name, names[i], strlen(names[i])) == 0) {
            return true;
        }
    }
    return false;
}

static bool could_assign_script(const char *text, const char *equals)
{
    const char *name = equals;
    while (name > text && isspace((uint8_t)name[-1])) {
        name--;
    }
    while (name > text && isalpha((uint8_t)name[-1])) {
        name--;
    }
    const char *value = equals + 1 + strspn(equals + 1, WHITE_SPACE);
    value += *value == '"' || *value == '\'';

    /* A character reference can spell any part of a scheme, or of a data link's type. */
    const char *end = value;
    while (*end && (isalpha((uint8_t)*end) || (uint8_t)*end <= ' ' || strchr(":/", *end))) {
        end++;
    }
    return strncasecmp(name, "on", 2) == 0 || strncasecmp(name, "srcdoc", strlen("srcdoc")) == 0 ||
           *end == '&' || markup_link_runs_script(value);
}

/* Most text holds nothing like script, and so passes at any size without the cost of a tree. */
static bool could_hold_script(const struct buffer *text)
{
    for (size_t i = 0; i < text->size; i++) {
        const char *at = text->bytes + i;
        if (((*at == '<' || *at == ':') && could_open_script(at + 1)) ||
            (*at == '=' && could_assign_script(text->bytes, at))) {
            return true;
        }
    }
    return false;
}

static const char *element_name(struct pool *pool, const GumboElement *element)
{
    GumboStringPiece tag = element->original_tag;
    if (element->tag != GUMBO_TAG_UNKNOWN || tag.length < 2) {
        return gumbo_normalized_tagname(element->tag);
    }
    /* Gumbo counts a dropped `</>` as a part of the tag that follows it. */
    const char *name = tag.data + strspn(tag.data, "</>");
    return pool_bytes(pool, name, strcspn(name, WHITE_SPACE "/>"));
}

/* Gumbo parses as if script were off. With it on, the first end tag closes, wherever it stands. */
static bool hides_end_of_noscript(const char *text)
{
    return strcasestr(text, "</noscript") != NULL;
}

static const char *node_script(enum markup_kind kind, const GumboNode *node)
{
    if (!html_node_is_element(node)) {
        return NULL;
    }
    AUTO_POOL pool = {0};
    const GumboVector *parsed = &node->v.element.attributes;
    const char **attributes = pool_array(&pool, 2 * (size_t)parsed->length + 1, sizeof(char *));
    for (size_t i = 0; i < parsed->length; i++) {
        const GumboAttribute *attribute = parsed->data[i];
        if (hides_end_of_noscript(attribute->value)) {
            return "markup that is disguised by a noscript element";
        }
        attributes[2 * i] = attribute->name;
        attributes[2 * i + 1] = attribute->value;
    }
    return markup_element_script(kind, element_name(&pool, &node->v.element), attributes);
}

struct script_search html_search_text(enum markup_kind kind, const struct buffer *text)
{
    if (!could_hold_script(text)) {
        return (struct script_search){0};
    }
    AUTO_HTML_TREE tree = {0};
    const GumboNode *node = html_tree_parse(&tree, text);
    if (!node) {
        return (struct script_search){.unread = "it is too large or too tangled to parse"};
    }
    for (; node; node = html_tree_next(node)) {
        const char *found = node_script(kind, node);
        if (found) {
            return (struct script_search){.found = found, .line = node->v.element.start_pos.line};
        }
    }
    return (struct script_search){0};
}

struct script_search html_search_sample(enum markup_kind kind, const struct sample *sample)
{
    if (sample->bytes.size > MAX_TEXT_SIZE) {
        return (struct script_search){.unread = "it is too large to parse"};
    }
    AUTO_TEXT_READER reader = sample_text(sample);
    AUTO_BUFFER text = {0};
    while (text_reader_next(&reader)) {
        buffer_add(&text, reader.chunk.bytes, reader.chunk.size);
    }
    return html_search_text(kind, &text);
}
