#include "verifiers/type/parse/parse.h"

#include "base/text/text.h"
#include "verifiers/active/markup/script.h"
#include "verifiers/content/xml.h"

struct outline {
    bool has_root;
    bool root_is_svg;
    bool has_script;
};

static void on_element(void *context, const char *name, const char **attributes)
{
    struct outline *outline = context;
    outline->root_is_svg |= !outline->has_root && text_equal(xml_local_name(name), "svg");
    outline->has_root = true;
    outline->has_script |= markup_element_script(MARKUP_PICTURE, name, attributes) != NULL;
}

struct parse parse_xml(const struct sample *sample, bool is_svg)
{
    static const enum parse_status statuses[] = {
        [XML_END_READ] = PARSE_VALID,
        [XML_END_MALFORMED] = PARSE_INVALID,
        [XML_END_BEYOND_US] = PARSE_BEYOND_US,
    };
    struct outline outline = {0};
    AUTO_XML_PARSER parser = xml_parser_new_plain(&outline);
    XML_SetStartElementHandler(parser, on_element);
    enum parse_status status = statuses[xml_read_sample(parser, sample)];
    bool has_wrong_root = is_svg && outline.has_root && !outline.root_is_svg;
    return (struct parse){has_wrong_root ? PARSE_INVALID : status, outline.has_script};
}
