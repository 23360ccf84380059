#include "report/formats/formats.h"

#include "report/formats/writers.h"
#include "report/json.h"

static void write_json(const struct report_subject *subject, struct buffer *out)
{
    const struct gate *gate = subject->gate;
    const struct run *run = subject->run;
    AUTO_JSON *report =
        run->history.count > 0 ? report_run(gate, run) : report_scan(gate->pool, run);
    json_write(report, JSON_STYLE_INDENTED, out);
    buffer_add_char(out, '\n');
}

const struct report_format report_formats[] = {
    {"json", write_json},         {"sarif", sarif_write}, {"junit", junit_write},
    {"markdown", markdown_write}, {"html", html_write},   {0},
};
