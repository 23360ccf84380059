#include "verifiers/content/xml.h"

#include "base/text/text.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

/* No document can hold this character, so no namespace can forge it. */
#define NAMESPACE_SEPARATOR "\x01"

/* Expat holds a whole tag at once, twice over, and a tag may hold a picture of many megabytes. */
#define MAX_MEMORY (128 * MIB)

/* Expat gives its allocator no context. */
static _Thread_local size_t memory_in_use;

static void *bounded_realloc(void *memory, size_t size)
{
    size_t others = memory_in_use - malloc_usable_size(memory);
    void *resized =
        size <= MAX_MEMORY && others + size <= MAX_MEMORY ? realloc(memory, size) : NULL;
    if (resized) {
        memory_in_use = others + malloc_usable_size(resized);
    }
    return resized;
}

static void *bounded_malloc(size_t size)
{
    return bounded_realloc(NULL, size);
}

static void bounded_free(void *memory)
{
    memory_in_use -= malloc_usable_size(memory);
    free(memory);
}

/*
 * No converters exist here. Markup is ASCII, so in any encoding that leaves ASCII as it is, the
 * other bytes can be taken for letters, which are allowed in names as well as in text.
 */
static int read_as_letters(UNUSED void *context, const char *name, XML_Encoding *encoding)
{
    enum {
        FIRST_IDEOGRAPH = 0x4e00
    };
    for (int byte = 0; byte < (int)COUNT_OF(encoding->map); byte++) {
        encoding->map[byte] = byte < 0x80 ? byte : FIRST_IDEOGRAPH + byte;
    }
    return !strstr(name, "2022") && !text_is_one_of(name, "utf-7 utf7 hz-gb-2312");
}

static XML_Parser new_parser(void *context, const char *namespace_separator)
{
    static const XML_Memory_Handling_Suite memory = {bounded_malloc, bounded_realloc, bounded_free};
    XML_Parser parser = must_have(XML_ParserCreate_MM(NULL, &memory, namespace_separator));
    XML_SetUserData(parser, context);
    XML_SetUnknownEncodingHandler(parser, read_as_letters, NULL);
    XML_SetParamEntityParsing(parser, XML_PARAM_ENTITY_PARSING_ALWAYS);
    return parser;
}

XML_Parser xml_parser_new(void *context)
{
    return new_parser(context, NAMESPACE_SEPARATOR);
}

XML_Parser xml_parser_new_plain(void *context)
{
    return new_parser(context, NULL);
}

void xml_parser_free(XML_Parser *parser)
{
    XML_ParserFree(*parser);
}

static enum xml_end finish(XML_Parser parser, const struct buffer *rest)
{
    if (XML_GetErrorCode(parser) == XML_ERROR_NONE) {
        XML_Parse(parser, buffer_text(rest), (int)rest->size, true);
    }
    switch (XML_GetErrorCode(parser)) {
    case XML_ERROR_NONE:
    case XML_ERROR_ABORTED:
        return XML_END_READ;
    case XML_ERROR_NO_MEMORY:
    case XML_ERROR_AMPLIFICATION_LIMIT_BREACH:
    case XML_ERROR_UNKNOWN_ENCODING:
        return XML_END_BEYOND_US;
    default:
        return XML_END_MALFORMED;
    }
}

enum xml_end xml_read_text(XML_Parser parser, const struct buffer *text)
{
    XML_SetEncoding(parser, "UTF-8");
    return finish(parser, text);
}

enum xml_end xml_read_sample(XML_Parser parser, const struct sample *sample)
{
    if (sample->encoding > ENCODING_BYTES) {
        XML_SetEncoding(parser, "UTF-8");
    }
    AUTO_TEXT_READER reader = sample_text(sample);
    AUTO_BUFFER pending = {0};
    int64_t fed = 0;
    int64_t parsed = 0;
    while (XML_GetErrorCode(parser) == XML_ERROR_NONE && text_reader_next(&reader)) {
        buffer_add(&pending, reader.chunk.bytes, reader.chunk.size);
        /* Expat starts an unfinished token over at each call. A growing feed keeps it linear. */
        if ((int64_t)pending.size >= (fed - parsed) / 4) {
            XML_Parse(parser, pending.bytes, (int)pending.size, false);
            fed += (int64_t)pending.size;
            parsed = MAX(parsed, XML_GetCurrentByteIndex64(parser));
            buffer_truncate(&pending, 0);
        }
    }
    return finish(parser, &pending);
}

bool xml_could_be(const struct sample *sample)
{
    /* Byte order marks and the zeros of wide encodings are passed over with the white space. */
    static const char skipped[] = " \t\r\n\xef\xbb\xbf\xfe\xff";
    size_t at = 0;
    while (at < sample->head_size && memchr(skipped, sample->head[at], sizeof(skipped))) {
        at++;
    }
    return at == SAMPLE_HEAD_SIZE || sample->head[at] == '<';
}

const char *xml_local_name(const char *name)
{
    const char *local = name + strlen(name);
    while (local > name && local[-1] != ':' && local[-1] != NAMESPACE_SEPARATOR[0]) {
        local--;
    }
    return local;
}

bool xml_is_web_name(const char *name)
{
    return text_starts_with(name, "http://www.w3.org/2000/svg" NAMESPACE_SEPARATOR) ||
           text_starts_with(name, "http://www.w3.org/1999/xhtml" NAMESPACE_SEPARATOR);
}

const char *xml_attribute(const char *const *attributes, const char *name)
{
    for (; *attributes; attributes += 2) {
        if (text_equal(attributes[0], name)) {
            return attributes[1];
        }
    }
    return "";
}
