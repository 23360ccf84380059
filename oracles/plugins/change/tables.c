#include "tables.h"

#include "base/data/map.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "support/csv/layout.h"

#include <inttypes.h>

static const char marks[] = {'.', ','};

/* It is added up with either decimal mark, since any cell may be the first to tell which. */
struct column {
    const char *name;
    bool has_value;
    struct decimal sums[COUNT_OF(marks)];
    bool rules_out[COUNT_OF(marks)];
};

struct table {
    LIST_OF(struct column);
    struct map by_name;
    char separator;
    int64_t rows;
};

static bool is_csv(const holdgate_file *file)
{
    return text_is_one_of(path_extension(file->name), "csv tsv");
}

bool is_table(const holdgate_file *file)
{
    return is_csv(file) || strcasestr(path_base(file->name), ".csv.") ||
           strcasestr(path_base(file->name), ".tsv.") ||
           text_is_one_of(path_extension(file->name),
                          "parquet arrow feather orc avro xlsx xlsm xls ods sqlite sqlite3 duckdb");
}

static void name_columns(struct pool *pool, const struct csv_reader *first, bool is_header,
                         struct table *out)
{
    struct map seen = {0};
    for (size_t i = 0; i < first->count; i++) {
        const char *name = pool_text(pool, first->cells[i].text);
        if (!is_header || !name[0] || map_get(&seen, name)) {
            name = pool_format(pool, "column %zu", i + 1);
        }
        map_put(pool, &seen, name, name);
        LIST_ADD(pool, out, (struct column){name});
    }
    LIST_EACH(column, out) {
        map_put(pool, &out->by_name, column->name, column);
    }
}

static void add_cell(struct column *column, const char *text)
{
    column->has_value = true;
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        struct decimal number;
        column->rules_out[i] = column->rules_out[i] || !decimal_parse(text, marks[i], &number);
        if (!column->rules_out[i]) {
            column->sums[i] = decimal_add(column->sums[i], number);
        }
    }
}

/* Returns why it cannot be read, or NULL. */
static const char *read_table(struct pool *pool, int fd, struct table *out)
{
    struct csv_layout layout = csv_find_layout(fd, &(struct csv_hints){0});
    CLEANUP(csv_close) struct csv_reader reader;
    bool has_row = csv_open_at_header(&reader, &layout);
    bool has_header = layout.doubt != CSV_NO_HEADER;
    if (layout.doubt && has_header) {
        return "its separator or its header is in doubt";
    }
    out->separator = layout.separator;
    name_columns(pool, &reader, has_header, out);
    for (has_row = has_row && (!has_header || csv_next(&reader)); has_row;
         has_row = csv_next(&reader), out->rows++) {
        if (reader.extent > out->count || reader.count < out->count) {
            return pool_format(pool, "line %" PRIu64 " has %zu cells, and the header has %zu",
                               reader.line, reader.count, out->count);
        }
        for (size_t i = 0; i < reader.extent; i++) {
            if (reader.cells[i].size > 0) {
                add_cell(&out->items[i], reader.cells[i].text);
            }
        }
    }
    return reader.problem ? pool_format(pool, "line %" PRIu64 " is not CSV", reader.line) : NULL;
}

/* NULL unless it holds numbers alone. Between semicolons, 1,234 is likelier a fraction. */
static const struct decimal *total_of(const struct table *table, const struct column *column)
{
    size_t mark = table->separator == ';' ? !column->rules_out[1] : column->rules_out[0];
    return column->has_value && !column->rules_out[mark] ? &column->sums[mark] : NULL;
}

static struct texts names_in(struct pool *pool, const struct table *table,
                             const struct table *other, bool are_shared)
{
    struct texts names = {0};
    LIST_EACH(column, table) {
        if ((map_get(&other->by_name, column->name) != NULL) == are_shared) {
            LIST_ADD(pool, &names, column->name);
        }
    }
    return names;
}

static void compare_columns(const holdgate_call *call, struct pool *pool, const holdgate_file *file,
                            const struct table *old, const struct table *new)
{
    struct texts gained = names_in(pool, new, old, false);
    struct texts lost = names_in(pool, old, new, false);
    struct texts old_order = names_in(pool, old, new, true);
    struct texts new_order = names_in(pool, new, old, true);
    if (gained.count > 0) {
        hold(call, "columns", file, "new columns: %s", texts_join_some(pool, &gained, 20));
    }
    if (lost.count > 0) {
        hold(call, "columns", file, "columns are gone: %s", texts_join_some(pool, &lost, 20));
    }
    if (!texts_equal(&old_order, &new_order)) {
        hold(call, "columns", file, "its columns are in a new order: %s",
             texts_join_some(pool, &new_order, 20));
    }
    if (old->separator != new->separator) {
        hold(call, "columns", file, "its separator was '%c', and is '%c'", old->separator,
             new->separator);
    }
}

static void compare_totals(const holdgate_call *call, struct pool *pool, const holdgate_file *file,
                           const struct table tables[2], const holdgate_value *totals,
                           struct texts *totalled)
{
    LIST_EACH(column, &tables[1]) {
        const struct column *old = map_get(&tables[0].by_name, column->name);
        const struct decimal *before = old ? total_of(&tables[0], old) : NULL;
        const struct decimal *after = total_of(&tables[1], column);
        const char *named = holdgate_text(totals, column->name, NULL);
        struct bound bound;
        bool is_bounded = bound_parse(totals && totals->text ? totals->text : named, &bound);
        if (before && !after && tables[1].rows > 0) {
            hold(call, "columns", file, "%s held only numbers, and now %s", column->name,
                 column->has_value ? "has text" : "is empty");
        } else if (named && !(before && after)) {
            hold(call, "total", file, "%s is not a column of numbers in both releases",
                 column->name);
        } else if (is_bounded && before && after && !bound_allows(bound, *before, *after)) {
            hold(call, "total", file, "the total of %s went from %s to %s, by more than %s",
                 column->name, decimal_format(*before).text, decimal_format(*after).text,
                 bound.text);
        }
        if (named) {
            texts_add_once(pool, totalled, column->name);
        }
    }
}

void tables_compare(const holdgate_call *call, struct pool *pool, const holdgate_file *file,
                    const struct bounds *bounds, struct texts *totalled)
{
    const holdgate_file *const files[] = {file->before, file};
    struct table tables[2] = {0};
    if (!is_csv(file)) {
        if (!text_equal(file->sha256, file->before->sha256)) {
            hold(call, "unreadable", file, "it has changed, and only CSV and TSV tables are read");
        }
        return;
    }
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        CLEANUP(close_descriptor) int fd = call_open(call, files[i]);
        const char *problem = fd < 0 ? "it is not there" : read_table(pool, fd, &tables[i]);
        if (problem) {
            hold(call, "unreadable", file, "%s%s", i ? "" : "in the last release, ", problem);
            return;
        }
    }
    compare_columns(call, pool, file, &tables[0], &tables[1]);
    compare_totals(call, pool, file, tables, bounds->totals, totalled);
    call_note(call, file, "rows", "%" PRId64 ", from %" PRId64, tables[1].rows, tables[0].rows);
    if (!bound_allows(bounds->rows, whole(tables[0].rows), whole(tables[1].rows))) {
        hold(call, "rows", file, "its rows went from %" PRId64 " to %" PRId64 ", by more than %s",
             tables[0].rows, tables[1].rows, bounds->rows.text);
    }
}
