#include "quarantine/report/formats/formats.h"

#include "quarantine/report/formats/writers.h"
#include "quarantine/report/json.h"

#include <stdlib.h>

static void json_write(const struct gate *gate, const struct run *run, struct buffer *out)
{
    AUTO_JSON *report =
        run->history.count > 0 ? report_run(gate, run) : report_scan(gate->pool, run);
    char *text = must_have(json_dumps(report, JSON_ENSURE_ASCII | JSON_INDENT(2)));
    buffer_format(out, "%s\n", text);
    free(text);
}

const struct report_format report_formats[] = {
    {"json", json_write},         {"sarif", sarif_write}, {"junit", junit_write},
    {"markdown", markdown_write}, {"html", html_write},   {0},
};
