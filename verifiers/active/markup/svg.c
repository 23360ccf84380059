#include "verifiers/active/markup/svg.h"

#include "base/text/text.h"
#include "verifiers/active/markup/html.h"
#include "verifiers/content/xml.h"

#include <string.h>

struct reading {
    XML_Parser parser;
    struct script_search search;
    bool has_entities;
    bool is_past_root;
    bool is_svg;
};

static void note_script(struct reading *reading, const char *found)
{
    if (found && !reading->search.found) {
        reading->search.found = found;
        reading->search.line = (int64_t)XML_GetCurrentLineNumber64(reading->parser);
        XML_StopParser(reading->parser, false);
    }
}

static void on_picture_element(void *context, const char *name, const char **attributes)
{
    note_script(context, markup_element_script(MARKUP_PICTURE, name, attributes));
}

/* A transform can write any script. The type may hide behind character references. */
static void on_instruction(void *context, const char *target, const char *data)
{
    bool is_css = strstr(data, "css") && !strcasestr(data, "xsl") && !strcasestr(data, "/xml") &&
                  !strcasestr(data, "+xml") && !strstr(data, "&#");
    if (text_equal(target, "xml-stylesheet") && !is_css) {
        note_script(context, "an XSLT style sheet");
    }
}

static void on_entity(void *context, UNUSED const char *name, UNUSED int is_parameter,
                      UNUSED const char *value, UNUSED int value_size, UNUSED const char *base,
                      UNUSED const char *system_id, UNUSED const char *public_id,
                      UNUSED const char *notation)
{
    ((struct reading *)context)->has_entities = true;
}

static XML_Parser begin_picture(struct reading *reading)
{
    reading->parser = xml_parser_new(reading);
    XML_SetStartElementHandler(reading->parser, on_picture_element);
    XML_SetProcessingInstructionHandler(reading->parser, on_instruction);
    XML_SetEntityDeclHandler(reading->parser, on_entity);
    return reading->parser;
}

/* The HTML reading can stand in for a failed XML one, except that it expands no entities. */
static struct script_search combine(const struct reading *reading, enum xml_end end,
                                    struct script_search as_html)
{
    if (as_html.found || (end == XML_END_MALFORMED && !reading->has_entities)) {
        return as_html;
    }
    return (struct script_search){
        .unread = end == XML_END_READ ? NULL : XML_ErrorString(XML_GetErrorCode(reading->parser)),
    };
}

struct script_search svg_search_sample(const struct sample *sample)
{
    struct reading reading = {0};
    AUTO_XML_PARSER parser = begin_picture(&reading);
    enum xml_end end = xml_read_sample(parser, sample);
    return reading.search.found
               ? reading.search
               : combine(&reading, end, html_search_sample(MARKUP_PICTURE, sample));
}

struct script_search svg_search_text(const struct buffer *text)
{
    struct reading reading = {0};
    AUTO_XML_PARSER parser = begin_picture(&reading);
    enum xml_end end = xml_read_text(parser, text);
    return reading.search.found ? reading.search
                                : combine(&reading, end, html_search_text(MARKUP_PICTURE, text));
}

static void on_other_element(void *context, const char *name, const char **attributes)
{
    struct reading *reading = context;
    if (!reading->is_past_root && text_equal(xml_local_name(name), "svg")) {
        reading->is_svg = true;
        XML_StopParser(reading->parser, false);
    } else if (xml_is_web_name(name)) {
        note_script(reading, markup_element_script(MARKUP_PAGE, name, attributes));
    }
    reading->is_past_root = true;
}

struct script_search svg_search_other_xml(const struct sample *sample, bool *out_is_svg)
{
    struct reading reading = {0};
    AUTO_XML_PARSER parser = xml_parser_new(&reading);
    reading.parser = parser;
    XML_SetStartElementHandler(parser, on_other_element);
    if (xml_read_sample(parser, sample) == XML_END_BEYOND_US) {
        reading.search.unread = XML_ErrorString(XML_GetErrorCode(parser));
    }
    *out_is_svg = reading.is_svg;
    return reading.search;
}
