/*
 * Expat, set up for untrusted documents: aware of namespaces, expanding internal entities under its
 * amplification limit, loading no external ones, and in bounded memory and linear time.
 */
#pragma once

#include "verifiers/content/sample.h"

#include <expat.h>

/* Expat 2.9 added these, and deprecated the calls that they replace. */
#if XML_MAJOR_VERSION == 2 && XML_MINOR_VERSION < 9
#define XML_GetCurrentLineNumber64 XML_GetCurrentLineNumber
#define XML_GetCurrentByteIndex64 XML_GetCurrentByteIndex
#endif

#define AUTO_XML_PARSER CLEANUP(xml_parser_free) XML_Parser

enum xml_end {
    XML_END_READ, /* to the end, or until a handler stopped the parser */
    XML_END_MALFORMED,
    XML_END_BEYOND_US, /* over a limit, or in an encoding that can disguise markup */
};

/* `context` is what the handlers are given. */
XML_Parser xml_parser_new(void *context);
/* Knows no namespaces, and so accepts a prefix that nothing declares, as XML 1.0 does. */
XML_Parser xml_parser_new_plain(void *context);
void xml_parser_free(XML_Parser *parser);

/* A parser reads one document. Text in memory is UTF-8. */
enum xml_end xml_read_sample(XML_Parser parser, const struct sample *sample);
enum xml_end xml_read_text(XML_Parser parser, const struct buffer *text);

/* Whether the first thing after any white space is a `<`. */
bool xml_could_be(const struct sample *sample);

/* A name without its namespace or prefix. */
const char *xml_local_name(const char *name);
/* Whether the name is in the namespace of SVG or XHTML, whose elements browsers act on. */
bool xml_is_web_name(const char *name);
/* The value of the attribute with this name and no namespace, or "". */
const char *xml_attribute(const char *const *attributes, const char *name);
