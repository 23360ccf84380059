#include "report/formats/formats.h"

#include "report/formats/writers.h"

const struct report_format report_formats[] = {
    {"json"},
    {"sarif", sarif_write},
    {"junit", junit_write},
    {"markdown", markdown_write},
    {"html", html_write},
    {0},
};
