/*
 * The paragraphs of Office and OpenDocument files. An editor cuts them into runs wherever the
 * formatting, the language or the spelling changes, even in the middle of a word.
 */
#include "base/text/text.h"
#include "verifiers/content/xml.h"
#include "verifiers/parts/decoders.h"

#include <string.h>

#define BREAKS "p h si c tc tab br cr s line-break"
#define NOT_SHOWN "delText instrText rPh"

struct joiner {
    struct parts *parts;
    struct buffer first_run;
    size_t run_count; /* in this paragraph */
    bool is_hidden;
};

/* A paragraph of one run lies in the XML as it is, so writing starts with the second. */
static void on_text(void *context, const char *text, int size)
{
    struct joiner *joiner = context;
    if (joiner->is_hidden) {
        return;
    }
    if (joiner->run_count++ == 0) {
        buffer_add(&joiner->first_run, text, (size_t)size);
        return;
    }
    part_write(joiner->parts, joiner->first_run.bytes, joiner->first_run.size);
    buffer_truncate(&joiner->first_run, 0);
    part_write(joiner->parts, text, (size_t)size);
}

static void on_start(void *context, const char *name, UNUSED const char **attributes)
{
    struct joiner *joiner = context;
    joiner->is_hidden |= text_is_one_of(xml_local_name(name), NOT_SHOWN);
}

static void on_end(void *context, const char *name)
{
    struct joiner *joiner = context;
    const char *local_name = xml_local_name(name);
    if (text_is_one_of(local_name, BREAKS)) {
        part_write(joiner->parts, "\n", joiner->run_count > 1 ? 1 : 0);
        buffer_truncate(&joiner->first_run, 0);
        joiner->run_count = 0;
    }
    joiner->is_hidden &= !text_is_one_of(local_name, NOT_SHOWN);
}

static bool is_office_xml(const struct sample *file)
{
    static const char *const namespaces[] = {"wordprocessingml", "spreadsheetml", "drawingml",
                                             "opendocument:xmlns:text", "office/word/2003"};
    bool is_known = false;
    if (xml_could_be(file)) {
        AUTO_TEXT_READER reader = sample_text(file);
        text_reader_next(&reader);
        for (size_t i = 0; !is_known && i < COUNT_OF(namespaces); i++) {
            is_known = strstr(buffer_text(&reader.chunk), namespaces[i]) != NULL;
        }
    }
    return is_known;
}

void office_text_decode(struct parts *parts)
{
    if (!is_office_xml(parts->file)) {
        return;
    }
    struct joiner joiner = {parts};
    AUTO_XML_PARSER parser = xml_parser_new_plain(&joiner);
    XML_SetElementHandler(parser, on_start, on_end);
    XML_SetCharacterDataHandler(parser, on_text);
    if (xml_read_sample(parser, parts->file) == XML_END_BEYOND_US) {
        parts_report_gap(parts, "its XML is beyond the parser's limits");
    }
    buffer_free(&joiner.first_run);
    part_end(parts, MEMBER_PART, "text");
}
