#include "verifiers/active/markup/script.h"

#include "base/text/text.h"
#include "verifiers/content/xml.h"

#include <ctype.h>
#include <string.h>

enum link_kind {
    LINK_INERT,
    LINK_INLINE_SVG, /* runs script as a document, but not as an image */
    LINK_SCRIPT,
};

static const struct {
    const char *prefix;
    enum link_kind kind;
} link_prefixes[] = {
    {"javascript:", LINK_SCRIPT},
    {"vbscript:", LINK_SCRIPT},
    {"livescript:", LINK_SCRIPT},
    {"data:text/html", LINK_SCRIPT},
    {"data:text/xml", LINK_SCRIPT},
    {"data:text/javascript", LINK_SCRIPT},
    {"data:application/xhtml", LINK_SCRIPT},
    {"data:application/xml", LINK_SCRIPT},
    {"data:application/javascript", LINK_SCRIPT},
    {"data:image/svg", LINK_INLINE_SVG},
};

/* Browsers drop tabs and line breaks anywhere in a URL, and spaces before a scheme or a type. */
static bool link_starts_with(const char *url, const char *prefix)
{
    for (bool skips_spaces = true; *prefix; skips_spaces = *prefix++ == ':') {
        while (*url && (strchr("\t\n\r", *url) || (skips_spaces && (uint8_t)*url <= ' '))) {
            url++;
        }
        if (tolower((uint8_t)*url++) != *prefix) {
            return false;
        }
    }
    return true;
}

static enum link_kind classify_link(const char *url)
{
    for (size_t i = 0; i < COUNT_OF(link_prefixes); i++) {
        if (link_starts_with(url, link_prefixes[i].prefix)) {
            return link_prefixes[i].kind;
        }
    }
    return LINK_INERT;
}

bool markup_link_runs_script(const char *url)
{
    return classify_link(url) != LINK_INERT;
}

/* Browsers keep adding events, so this goes by the shape of the name. The shortest is "oncut". */
static bool is_handler(const char *name)
{
    size_t letters = 0;
    while (isalpha((uint8_t)name[letters])) {
        letters++;
    }
    return letters >= strlen("oncut") && name[letters] == '\0' && strncasecmp(name, "on", 2) == 0 &&
           !text_is_one_of(name, "online ontology");
}

/* Any other type makes the element a block of data, such as JSON or a template. */
static bool is_script_type(const char *type)
{
    return text_is_blank(type) || strcasestr(type, "script") || strcasestr(type, "module") ||
           strcasestr(type, "importmap");
}

static bool lists_script_link(const char *values)
{
    for (const char *at = values; at; at = strchr(at, ';')) {
        at += *at == ';';
        if (classify_link(at) == LINK_SCRIPT) {
            return true;
        }
    }
    return false;
}

static const char *animation_script(const char *name, const char *value)
{
    if (text_is_one_of(name, "attributeName") && is_handler(value)) {
        return "an animation that sets an event handler";
    }
    if (text_is_one_of(name, "to from by values") && lists_script_link(value)) {
        return "an animation that sets a script link";
    }
    return NULL;
}

static const char *attribute_script(const char *element, const char *name, const char *value)
{
    if (is_handler(name) && !text_is_blank(value)) {
        return "an event handler";
    }
    if (text_is_one_of(name, "srcdoc") && !text_is_blank(value)) {
        return "an inline frame";
    }
    if (text_is_one_of(xml_local_name(name), "href src action formaction base")) {
        enum link_kind link = classify_link(value);
        bool is_image = text_is_one_of(element, "image img feImage link source input");
        return link == LINK_SCRIPT || (link == LINK_INLINE_SVG && !is_image) ? "a script link"
                                                                             : NULL;
    }
    return text_is_one_of(element, "set animate") ? animation_script(name, value) : NULL;
}

const char *markup_element_script(enum markup_kind kind, const char *name,
                                  const char *const *attributes)
{
    const char *element = xml_local_name(name);
    if (text_is_one_of(element, "script") && is_script_type(xml_attribute(attributes, "type"))) {
        return "a script element";
    }
    /* Metadata has its own uses for these words, as in rdf:object. */
    bool embeds = text_is_one_of(element, "object embed applet") ||
                  (kind == MARKUP_PICTURE && text_is_one_of(element, "iframe frame"));
    if (embeds && (element == name || xml_is_web_name(name))) {
        return "an embedded page or object";
    }
    const char *found = NULL;
    for (; *attributes && !found; attributes += 2) {
        found = attribute_script(element, attributes[0], attributes[1]);
    }
    return found;
}
