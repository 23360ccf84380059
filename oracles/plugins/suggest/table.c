/* A table's columns, each with the narrowest type that all of its cells fit. */
#include "suggest.h"

#include "support/call.h"
#include "support/csv/cell.h"
#include "support/csv/layout.h"

#include <stdlib.h>

struct column {
    char *name;
    char decimal_mark;
    bool rules_out[CELL_TYPE_COUNT];
    bool has_value;
    bool has_gap;
};

static void observe(struct column *column, struct csv_cell cell)
{
    column->has_gap |= cell.size == 0;
    column->has_value |= cell.size > 0;
    for (enum cell_type type = 0; cell.size > 0 && type < CELL_STRING; type++) {
        struct decimal value;
        column->rules_out[type] =
            column->rules_out[type] || !cell_parse(cell.text, type, column->decimal_mark, &value);
    }
}

static json_t *describe(const struct column *column)
{
    enum cell_type type = column->has_value ? CELL_INTEGER : CELL_STRING;
    while (column->rules_out[type]) {
        type++;
    }
    if (column->has_gap || !column->has_value) {
        return json_string(cell_type_names[type]);
    }
    return json_pack("{s:s, s:b}", "type", cell_type_names[type], "required", true);
}

static json_t *describe_columns(struct csv_reader *reader, const struct csv_layout *layout,
                                size_t *out_rows)
{
    size_t count = reader->extent;
    OWNED struct column *columns = must_have(calloc(count + 1, sizeof(*columns)));
    for (size_t i = 0; i < count; i++) {
        char mark = csv_find_decimal_mark(layout, i);
        columns[i] = (struct column){copy_text(reader->cells[i].text), (char)(mark ? mark : '.')};
    }
    for (; csv_next(reader); ++*out_rows) {
        for (size_t i = 0; i < count; i++) {
            observe(&columns[i], csv_cell_at(reader, i));
        }
    }
    json_t *described = json_object();
    for (size_t i = 0; i < count; i++) {
        json_object_set_new(described, columns[i].name, describe(&columns[i]));
        free(columns[i].name);
    }
    return described;
}

json_t *suggest_table(const holdgate_call *call)
{
    CLEANUP(close_descriptor) int fd = call_open(call, call->subjects->items[0]);
    if (fd < 0) {
        return NULL;
    }
    struct csv_layout layout = csv_find_layout(fd, &(struct csv_hints){0});
    CLEANUP(csv_close) struct csv_reader reader;
    if (!csv_open_at_header(&reader, &layout) || layout.doubt == CSV_NO_HEADER) {
        return NULL;
    }
    size_t rows = 0;
    json_t *with = json_pack("{s:o}", "columns", describe_columns(&reader, &layout, &rows));
    if (rows > 0) {
        json_object_set_new(with, "rows", json_pack("{s:i}", "min", 1));
    }
    if (layout.doubt != CSV_CERTAIN) {
        json_object_set_new(with, "separator", json_stringn(&layout.separator, 1));
        json_object_set_new(with, "header_line", json_integer((json_int_t)layout.header_line));
    }
    /* An unnamed column, such as the index that pandas writes, cannot be listed. */
    if (json_object_del(json_object_get(with, "columns"), "") == 0) {
        json_object_set_new(with, "extra_columns", json_true());
    }
    return with;
}
