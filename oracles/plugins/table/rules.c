#include "rules.h"

#include <stdlib.h>

#define DIALECT_KEYS "separator, decimal, encoding, header_line"

static bool read_dialect(const holdgate_call *call, const holdgate_value *map, struct dialect *out)
{
    const char *separator = "";
    const char *mark = "";
    if (!config_text(call, map, "separator", &separator) ||
        !config_text(call, map, "decimal", &mark) ||
        !config_text(call, map, "encoding", &out->hints.encoding) ||
        !config_count(call, map, "header_line", &out->hints.header_line)) {
        return false;
    }
    separator = word_is_among(separator, "tab, \\t") ? "\t" : separator;
    if (strlen(separator) > 1 || strpbrk(separator, "\" \r\n")) {
        return config_refuse(call, "separator must be one character such as \";\", or tab");
    }
    if (strlen(mark) > 1 || !strchr(".,", mark[0])) {
        return config_refuse(call, "decimal must be \".\" or \",\", not %s", mark);
    }
    if (out->hints.encoding && !encoding_is_known(out->hints.encoding)) {
        return config_refuse(call, "%s is not an encoding that iconv knows", out->hints.encoding);
    }
    out->hints.separator = separator[0];
    out->decimal_mark = mark[0];
    return true;
}

static bool read_reference(const holdgate_call *call, const holdgate_value *map,
                           struct reference *out)
{
    return config_text(call, map, "input", &out->input) &&
           config_text(call, map, "column", &out->column) && read_dialect(call, map, &out->dialect);
}

static bool read_value(const holdgate_call *call, const struct column_rule *column,
                       const holdgate_value *value, enum cell_type type, struct bound *out)
{
    /* A comma that the policy's author meant as a decimal mark must not pass for thousands. */
    if (value && (!value->text || (type != CELL_STRING && strchr(value->text, ',')) ||
                  !cell_parse(value->text, type, '.', &out->value))) {
        return config_refuse(call, "column %s: %s is not a plain %s", column->name, value->json,
                             cell_type_names[type]);
    }
    out->text = value ? value->text : NULL;
    return true;
}

static bool read_type(const holdgate_call *call, const char *name, struct column_rule *column)
{
    for (enum cell_type type = 0; type < CELL_TYPE_COUNT; type++) {
        if (strcmp(name, cell_type_names[type]) == 0) {
            column->type = type;
            return true;
        }
    }
    return config_refuse(
        call,
        "column %s: the types are string, integer, number, boolean, date and datetime, not %s",
        column->name, name);
}

static bool read_range(const holdgate_call *call, const holdgate_value *map,
                       struct column_rule *column)
{
    const holdgate_value *min = holdgate_get(map, "min");
    const holdgate_value *max = holdgate_get(map, "max");
    if ((min || max) && (column->type == CELL_STRING || column->type == CELL_BOOLEAN)) {
        return config_refuse(call, "column %s: min and max need numbers or dates", column->name);
    }
    return read_value(call, column, min, column->type, &column->min) &&
           read_value(call, column, max, column->type, &column->max) &&
           (!min || !max || decimal_compare(column->min.value, column->max.value) <= 0 ||
            config_refuse(call, "column %s: min is above max", column->name));
}

static bool read_values(const holdgate_call *call, const holdgate_value *values,
                        struct column_rule *column)
{
    if (values && (values->kind != HOLDGATE_LIST || values->count == 0)) {
        return config_refuse(call, "column %s: values must list at least one", column->name);
    }
    column->values = values;
    for (size_t i = 0; values && i < values->count; i++) {
        if (!read_value(call, column, values->items[i], column->type, &(struct bound){0})) {
            return false;
        }
    }
    return true;
}

static bool read_sum(const holdgate_call *call, const holdgate_value *sum,
                     struct column_rule *column)
{
    column->is_summed = true;
    if (column->type != CELL_INTEGER && column->type != CELL_NUMBER) {
        return config_refuse(call, "column %s: only numbers have a sum", column->name);
    }
    if (sum->kind != HOLDGATE_MAP) {
        return read_value(call, column, sum, CELL_NUMBER, &column->sum);
    }
    struct bound tolerance = {0};
    column->sum_like.column = column->name;
    if (!config_has_only(call, sum, "input, column, equals, tolerance, " DIALECT_KEYS) ||
        !read_reference(call, sum, &column->sum_like) ||
        !read_value(call, column, holdgate_get(sum, "equals"), CELL_NUMBER, &column->sum) ||
        !read_value(call, column, holdgate_get(sum, "tolerance"), CELL_NUMBER, &tolerance)) {
        return false;
    }
    column->tolerance = tolerance.value;
    if (!column->sum.text == !column->sum_like.input) {
        return config_refuse(call, "column %s: sum needs either input or equals", column->name);
    }
    return tolerance.value.digits >= 0 ||
           config_refuse(call, "column %s: tolerance is negative", column->name);
}

static bool read_column(const holdgate_call *call, const holdgate_value *value,
                        struct column_rule *column)
{
    *column = (struct column_rule){value->key ? value->key : value->text, CELL_STRING};
    if (!column->name) {
        return config_refuse(call, "a list of columns holds only names, not %s", value->json);
    }
    if (!value->key || value->kind == HOLDGATE_NULL) {
        return true;
    }
    if (value->text) {
        return read_type(call, value->text, column);
    }
    const holdgate_value *sum = holdgate_get(value, "sum");
    const holdgate_value *pattern = holdgate_get(value, "pattern");
    bool is_numeric = sum || holdgate_get(value, "min") || holdgate_get(value, "max");
    const char *type = is_numeric ? "number" : "string";
    return config_has_only(call, value, "type, required, unique, min, max, pattern, values, sum") &&
           config_text(call, value, "type", &type) && read_type(call, type, column) &&
           config_flag(call, value, "required", &column->is_required) &&
           config_flag(call, value, "unique", &column->is_unique) &&
           read_range(call, value, column) &&
           read_values(call, holdgate_get(value, "values"), column) &&
           (!pattern || pattern_compile(call, pattern, PATTERN_WHOLE, &column->pattern)) &&
           (!sum || read_sum(call, sum, column));
}

static bool read_columns(const holdgate_call *call, const holdgate_value *columns,
                         struct rules *rules)
{
    if (columns->count == 0) {
        return config_refuse(call, "columns must be a list of names, or a map from names to types");
    }
    rules->columns = must_have(calloc(columns->count, sizeof(*rules->columns)));
    for (size_t i = 0; i < columns->count; i++) {
        if (!read_column(call, columns->items[i], &rules->columns[rules->column_count++])) {
            return false;
        }
    }
    return true;
}

static bool read_rows(const holdgate_call *call, const holdgate_value *rows, struct rules *rules)
{
    if (!config_has_only(call, rows, "min, max, equals, input, " DIALECT_KEYS) ||
        !read_reference(call, rows, &rules->rows_like)) {
        return false;
    }
    bool is_exact = holdgate_get(rows, "equals");
    if (is_exact && (holdgate_get(rows, "min") || holdgate_get(rows, "max"))) {
        return config_refuse(call, "rows takes equals, or min and max, but not both");
    }
    return config_range(call, rows, is_exact ? "equals" : "min", is_exact ? "equals" : "max",
                        &rules->rows);
}

static bool read_date_formats(const holdgate_call *call, struct rules *rules)
{
    rules->date_formats = holdgate_get(call->config, "date_format");
    for (size_t i = 0; i < holdgate_count(rules->date_formats); i++) {
        const holdgate_value *format = holdgate_item(rules->date_formats, i);
        if (!format->text || !strchr(format->text, '%')) {
            return config_refuse(call, "date_format must be like \"%%d/%%m/%%Y\", not %s",
                                 format->json);
        }
    }
    return true;
}

bool rules_read(const holdgate_call *call, struct rules *out)
{
    const holdgate_value *columns = holdgate_get(call->config, "columns");
    const holdgate_value *rows = holdgate_get(call->config, "rows");
    *out = (struct rules){.allows_extra_columns = !columns, .rows.max = UINT64_MAX};
    if (!read_dialect(call, call->config, &out->dialect) || !read_date_formats(call, out) ||
        !config_flag(call, call->config, "extra_columns", &out->allows_extra_columns) ||
        (columns && !read_columns(call, columns, out)) || (rows && !read_rows(call, rows, out))) {
        return false;
    }
    return columns || out->rows_like.input || out->rows.min > 0 || out->rows.max < UINT64_MAX ||
           config_refuse(call, "this checks nothing: give columns, or rows");
}

void rules_free(struct rules *rules)
{
    for (size_t i = 0; i < rules->column_count; i++) {
        pattern_free(&rules->columns[i].pattern);
    }
    free(rules->columns);
}
