#include "report/formats/formats.h"

#include "report/formats/writers.h"

static void write_json(const struct report_subject *subject, struct buffer *out)
{
    json_write(subject->document, JSON_STYLE_INDENTED, out);
    buffer_add_char(out, '\n');
}

const struct report_format report_formats[] = {
    {"json", write_json},         {"sarif", sarif_write}, {"junit", junit_write},
    {"markdown", markdown_write}, {"html", html_write},   {0},
};
