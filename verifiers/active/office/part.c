#include "verifiers/active/office/part.h"

#include "base/text/path.h"
#include "base/text/text.h"
#include "verifiers/active/office/target.h"
#include "verifiers/content/xml.h"

#include <ctype.h>
#include <string.h>

enum {
    MAX_FIELD_DEPTH = 64
};

/* The first word of a field's code, which may come a letter at a time. */
struct keyword {
    char letters[16];
    size_t length;
    bool is_complete;
};

struct reading {
    const struct sample *sample;
    struct office_part part;
    bool has_fields;
    enum {
        IN_OTHER,
        IN_FIELD_CODE,
        IN_FORMULA
    } place;
    struct keyword fields[MAX_FIELD_DEPTH];
    size_t field_depth;
    char awaited; /* what closes the quoted or bracketed piece of a formula, or NUL */
};

static void keyword_add(struct keyword *keyword, const char *text, size_t size)
{
    for (size_t i = 0; i < size && !keyword->is_complete; i++) {
        if (isalnum((uint8_t)text[i]) && keyword->length < sizeof(keyword->letters) - 1) {
            keyword->letters[keyword->length++] = text[i];
        } else {
            keyword->is_complete = keyword->length > 0;
        }
    }
}

static void finish_field(struct reading *reading, struct keyword *keyword)
{
    reading->part.has_dde |= text_is_one_of(keyword->letters, "DDE DDEAUTO");
    *keyword = (struct keyword){0};
}

/* Word's attributes are in a namespace, which differs between the transitional and strict forms. */
static const char *word_attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2) {
        if (strstr(*attributes, "wordprocessingml") &&
            text_equal(xml_local_name(*attributes), name)) {
            return attributes[1];
        }
    }
    return "";
}

static void on_field_mark(struct reading *reading, const char **attributes)
{
    const char *type = word_attribute(attributes, "fldCharType");
    reading->has_fields = true;
    if (!text_equal(type, "begin")) {
        finish_field(reading, &reading->fields[reading->field_depth]);
        reading->field_depth -= text_equal(type, "end") && reading->field_depth > 0;
    } else if (reading->field_depth + 1 < MAX_FIELD_DEPTH) {
        reading->field_depth++;
    } else {
        reading->part.is_unread = true;
    }
}

static void on_simple_field(struct reading *reading, const char **attributes)
{
    const char *code = word_attribute(attributes, "instr");
    struct keyword keyword = {0};
    keyword_add(&keyword, code, strlen(code));
    finish_field(reading, &keyword);
}

static void on_field_code(struct reading *reading, UNUSED const char **attributes)
{
    reading->place = IN_FIELD_CODE;
}

static void on_formula(struct reading *reading, UNUSED const char **attributes)
{
    reading->place = IN_FORMULA;
    reading->awaited = '\0';
}

static void on_dde_link(struct reading *reading, UNUSED const char **attributes)
{
    reading->part.has_dde = true;
}

static void on_macro_sheet(struct reading *reading, UNUSED const char **attributes)
{
    reading->part.has_macros = true;
}

static void on_content_type(struct reading *reading, const char **attributes)
{
    const char *type = xml_attribute(attributes, "ContentType");
    reading->part.has_macros |= strcasestr(type, "vbaProject") || strcasestr(type, "macrosheet");
}

static void on_relationship(struct reading *reading, const char **attributes)
{
    const char *kind = path_base(xml_attribute(attributes, "Type"));
    const char *target = xml_attribute(attributes, "Target");
    reading->part.has_macros |= text_is_one_of(kind, "vbaProject xlMacrosheet xlIntlMacrosheet");
    if (text_is_one_of(kind, "attachedTemplate oleObject frame subDocument") &&
        !reading->part.remote_target && office_target_is_remote(target)) {
        reading->part.remote_target = pool_text(reading->sample->pool, target);
    }
}

static const struct {
    const char *name;
    void (*handle)(struct reading *reading, const char **attributes);
} elements[] = {
    {"fldChar", on_field_mark},        {"fldSimple", on_simple_field},
    {"instrText", on_field_code},      {"f", on_formula},
    {"ddeLink", on_dde_link},          {"macrosheet", on_macro_sheet},
    {"Default", on_content_type},      {"Override", on_content_type},
    {"Relationship", on_relationship},
};

static void on_start(void *context, const char *name, const char **attributes)
{
    const char *local = xml_local_name(name);
    for (size_t i = 0; i < COUNT_OF(elements); i++) {
        if (text_equal(local, elements[i].name)) {
            elements[i].handle(context, attributes);
        }
    }
}

static void on_end(void *context, UNUSED const char *name)
{
    ((struct reading *)context)->place = IN_OTHER;
}

/* Outside quotes and brackets, a bar means only one thing in a formula: program|topic!item. */
static void formula_add(struct reading *reading, const char *text, size_t size)
{
    for (const char *at = text; at < text + size; at++) {
        if (reading->awaited) {
            reading->awaited = (char)(*at == reading->awaited ? '\0' : reading->awaited);
        } else if (*at == '"' || *at == '\'' || *at == '[') {
            reading->awaited = (char)(*at == '[' ? ']' : *at);
        } else {
            reading->part.has_dde |= *at == '|';
        }
    }
}

static void on_text(void *context, const char *text, int size)
{
    struct reading *reading = context;
    if (reading->place == IN_FIELD_CODE) {
        keyword_add(&reading->fields[reading->field_depth], text, (size_t)size);
    } else if (reading->place == IN_FORMULA) {
        formula_add(reading, text, (size_t)size);
    }
}

struct office_part office_part_read(const struct sample *sample)
{
    struct reading reading = {.sample = sample};
    AUTO_XML_PARSER parser = xml_parser_new(&reading);
    XML_SetElementHandler(parser, on_start, on_end);
    XML_SetCharacterDataHandler(parser, on_text);
    enum xml_end end = xml_read_sample(parser, sample);
    for (size_t depth = 0; depth <= reading.field_depth; depth++) {
        finish_field(&reading, &reading.fields[depth]);
    }
    /* Office itself writes drawings (VML) and embeds pages that are not well formed. */
    bool must_parse = reading.has_fields || sample_is_named(sample, "xml rels");
    reading.part.is_unread |= end == XML_END_BEYOND_US || (end == XML_END_MALFORMED && must_parse);
    return reading.part;
}
