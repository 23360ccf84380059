/* The CSV reader gives UTF-8, and the same cells again once they have been written in quotes. */
#include "base/os/fd.h"
#include "base/text/text.h"
#include "support/csv/layout.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void add_quoted(struct csv_cell cell, struct buffer *out)
{
    if (cell.text[cell.size] != '\0' || !text_is_utf8(cell.text)) {
        abort();
    }
    buffer_add_char(out, '"');
    for (size_t i = 0; i < cell.size; i++) {
        buffer_add(out, "\"", cell.text[i] == '"');
        buffer_add_char(out, cell.text[i]);
    }
    buffer_add_char(out, '"');
}

static void rewrite(const void *bytes, size_t size, struct csv_hints hints, struct buffer *out)
{
    AUTO_CLOSE int fd = memfd_create("csv", MFD_CLOEXEC);
    if (write(fd, bytes, size) != (ssize_t)size) {
        abort();
    }
    struct csv_layout layout = csv_find_layout(fd, &hints);
    struct csv_reader reader;
    csv_open(&reader, fd, layout.encoding, layout.separator);
    while (csv_next(&reader)) {
        for (size_t i = 0; i < reader.count; i++) {
            add_quoted(reader.cells[i], out);
            buffer_add_char(out, i + 1 < reader.count ? ',' : '\n');
        }
    }
    csv_close(&reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUFFER first = {0};
    AUTO_BUFFER second = {0};
    rewrite(data, size, (struct csv_hints){0}, &first);
    rewrite(buffer_text(&first), first.size, (struct csv_hints){"UTF-8", ','}, &second);
    if (first.size != second.size ||
        memcmp(buffer_text(&first), buffer_text(&second), first.size) != 0) {
        abort();
    }
    return 0;
}
