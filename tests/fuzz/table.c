/* Finds a table's layout, and reads each of its cells as every type. */
#include "support/csv/cell.h"
#include "support/csv/layout.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_cell(struct csv_cell cell, struct decimal *sum)
{
    struct decimal value;
    cell_resembles_date(cell.text);
    cell_parse_formatted(cell.text, "%d/%m/%Y", &value);
    for (enum cell_type type = 0; type < CELL_TYPE_COUNT; type++) {
        if (!cell_parse(cell.text, type, ',', &value)) {
            continue;
        }
        struct decimal again;
        bool is_read = decimal_parse(decimal_format(value).text, '.', &again);
        if (strlen(cell.text) != cell.size || (is_read && decimal_compare(value, again) != 0)) {
            abort();
        }
        *sum = decimal_add(*sum, value);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = memfd_create("table", MFD_CLOEXEC);
    if (write(fd, data, size) != (ssize_t)size) {
        abort();
    }
    struct csv_layout layout = csv_find_layout(fd, &(struct csv_hints){0});
    struct csv_reader reader;
    struct decimal sum = {0};
    for (bool more = csv_open_at_header(&reader, &layout); more; more = csv_next(&reader)) {
        for (size_t i = 0; i < reader.count; i++) {
            read_cell(reader.cells[i], &sum);
        }
    }
    csv_find_decimal_mark(&layout, 0);
    csv_close(&reader);
    close(fd);
    return 0;
}
