#include "verifiers/type/parse/parse.h"

#include "base/text/text.h"

#include <ctype.h>
#include <expat.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#define MAX_MEMORY ((size_t)(64 * MIB))

struct xml_parser {
    struct push_parser base;
    XML_Parser expat;
    bool has_root;
    bool root_is_svg;
    bool has_script;
};

/* expat keeps every open tag and every distinct name, and gives its allocator no context. */
static _Thread_local size_t memory_used;

static void *budget_realloc(void *memory, size_t size)
{
    size_t others = memory_used - malloc_usable_size(memory);
    void *moved = others + size <= MAX_MEMORY ? realloc(memory, MAX(size, 1)) : NULL;
    if (moved) {
        memory_used = others + malloc_usable_size(moved);
    }
    return moved;
}

static void *budget_malloc(size_t size)
{
    return budget_realloc(NULL, size);
}

static void budget_free(void *memory)
{
    memory_used -= malloc_usable_size(memory);
    free(memory);
}

/* No converters exist here. Markup is ASCII in any code page, so let other bytes be letters. */
static int on_unknown_encoding(UNUSED void *context, UNUSED const char *name, XML_Encoding *out)
{
    enum {
        FIRST_IDEOGRAPH = 0x4e00
    };
    for (int byte = 0; byte < (int)COUNT_OF(out->map); byte++) {
        out->map[byte] = byte < 0x80 ? byte : FIRST_IDEOGRAPH + byte;
    }
    return XML_STATUS_OK;
}

static const char *local_name(const char *name)
{
    const char *colon = strrchr(name, ':');
    return colon ? colon + 1 : name;
}

/* Browsers drop white space from a link's scheme. */
static bool is_script_link(const char *link)
{
    const char *wanted = "javascript:";
    for (; *wanted && *link; link++) {
        if (!isspace((uint8_t)*link) && tolower((uint8_t)*link) != *wanted++) {
            return false;
        }
    }
    return !*wanted;
}

static void on_element(void *context, const char *name, const char **attributes)
{
    struct xml_parser *parser = context;
    parser->root_is_svg |= !parser->has_root && text_equal(local_name(name), "svg");
    parser->has_root = true;
    parser->has_script |= text_is_one_of(local_name(name), "script iframe");
    for (; *attributes; attributes += 2) {
        parser->has_script |=
            strncasecmp(attributes[0], "on", 2) == 0 || is_script_link(attributes[1]);
    }
}

static enum parse_status status_of(XML_Parser expat, enum XML_Status status)
{
    if (status == XML_STATUS_OK) {
        return PARSE_VALID;
    }
    return XML_GetErrorCode(expat) == XML_ERROR_NO_MEMORY ? PARSE_TOO_LARGE : PARSE_INVALID;
}

static enum parse_status push_xml(struct push_parser *base, const char *text, size_t size)
{
    XML_Parser expat = ((struct xml_parser *)base)->expat;
    XML_Index before = XML_GetCurrentByteIndex(expat);
    enum XML_Status status = XML_Parse(expat, text, (int)size, false);
    base->has_advanced = XML_GetCurrentByteIndex(expat) > before;
    return status_of(expat, status);
}

/* expat bounds the growth of entities itself, and without a handler loads no external ones. */
struct parse parse_xml(const struct sample *sample, bool is_svg)
{
    static const XML_Memory_Handling_Suite budget = {budget_malloc, budget_realloc, budget_free};
    const char *encoding = sample->encoding > ENCODING_BYTES ? "UTF-8" : NULL;
    XML_Parser expat = must_have(XML_ParserCreate_MM(encoding, &budget, NULL));
    struct xml_parser parser = {.base.push = push_xml, .expat = expat};
    XML_SetUserData(expat, &parser);
    XML_SetStartElementHandler(expat, on_element);
    XML_SetUnknownEncodingHandler(expat, on_unknown_encoding, NULL);

    enum parse_status status = parse_push_all(sample, &parser.base);
    if (status == PARSE_VALID) {
        status = status_of(expat, XML_Parse(expat, "", 0, true));
    }
    XML_ParserFree(expat);
    bool has_wrong_root = is_svg && parser.has_root && !parser.root_is_svg;
    return (struct parse){has_wrong_root ? PARSE_INVALID : status, parser.has_script};
}
