/* CSV and TSV, through the reader of the `table` oracle, so that both see the same cells. */
#include "base/os/fd.h"
#include "support/csv/layout.h"
#include "verifiers/view/formats.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

static const char *const doubts[] = {
    [CSV_TWO_SEPARATORS] = "another separator fits this table as well",
    [CSV_ROWS_ABOVE] = "what is above the header could be rows",
    [CSV_NO_HEADER] = "the first row holds only numbers, so it may be no header",
};

static const char *const problems[] = {
    [CSV_BAD_ENCODING] = "bytes that are not in its encoding",
    [CSV_OPEN_QUOTE] = "a quote that is never closed",
    [CSV_STRAY_QUOTE] = "text after a closing quote",
    [CSV_TOO_LONG] = "a row that is too long",
};

static void write_rows(struct viewer *viewer, const struct csv_layout *layout)
{
    CLEANUP(csv_close) struct csv_reader reader;
    csv_open(&reader, layout->fd, layout->encoding, layout->separator);
    while (viewer_wants_more(viewer) && csv_next(&reader)) {
        for (size_t i = 0; i < reader.count; i++) {
            viewer_cell(viewer);
            viewer_add(viewer, reader.cells[i].text, reader.cells[i].size);
        }
        viewer->line.number = (int64_t)reader.line;
        viewer_end_line(viewer, reader.line == layout->header_line ? LINE_HEADER : LINE_ROW);
    }
    if (reader.problem) {
        viewer_note(viewer, "the table breaks off at line %" PRIu64 ", with %s", reader.line,
                    problems[reader.problem]);
    }
}

void csv_view(struct viewer *viewer)
{
    /* That reader takes a whole file, so the masked copy gets one to itself. */
    AUTO_CLOSE int fd = open("table", O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 || unlink("table") != 0) {
        viewer->has_failed = !error_errno(viewer->err, "cannot write a scratch file");
        return;
    }
    viewer->descent->preview.masked += viewer_mask_file(viewer, &(struct spool){fd});
    struct csv_layout layout = csv_find_layout(fd, &(struct csv_hints){0});
    if (layout.doubt) {
        viewer_note(viewer, "%s", doubts[layout.doubt]);
    }
    write_rows(viewer, &layout);
}
