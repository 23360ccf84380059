#include "column.h"

#include "support/lookalike.h"

#include <inttypes.h>

/* The cell under examination. */
struct place {
    const struct scan *scan;
    struct column *column;
    const char *text;
    uint64_t line;
};

static bool report(const struct place *at, holdgate_verdict verdict, const char *rule,
                   const char *complaint, const char *detail)
{
    scan_report(at->scan, &at->column->tally, verdict, rule, at->line, "%s: \"%.80s\" %s%s",
                at->column->rule->name, at->text, complaint, detail);
    return false;
}

static bool wrong_type(const struct place *at)
{
    return report(at, HOLDGATE_FAIL, "type", "is not of the type ",
                  cell_type_names[at->column->rule->type]);
}

static bool ambiguous(const struct place *at, const char *complaint)
{
    return report(at, HOLDGATE_UNKNOWN, "ambiguous", complaint, "");
}

void column_start(struct column *column, const struct column_rule *rule, char decimal_mark)
{
    *column = (struct column){.rule = rule, .position = NOT_PRESENT, .decimal_mark = decimal_mark};
    for (size_t i = 0; i < holdgate_count(rule->values); i++) {
        const char *text = rule->values->items[i]->text;
        struct decimal value;
        cell_parse(text, rule->type, '.', &value);
        struct decimal_text plain = decimal_format(value);
        seen_add(&column->allowed, rule->type == CELL_STRING ? text : plain.text, 1);
    }
}

static bool needs_value(const struct column_rule *rule)
{
    return rule->type == CELL_INTEGER || rule->min.text || rule->max.text || rule->is_summed ||
           rule->is_unique || rule->values;
}

/*
 * 1.234 and 1,234 each have two readings, and the rest of the column says which. Failing that a
 * point is a decimal point, except between semicolons, the separator of decimal commas.
 */
static void choose_mark(const struct place *at)
{
    struct column *column = at->column;
    const struct csv_layout *layout = &at->scan->layout;
    if (!column->was_surveyed) {
        column->decimal_mark = csv_find_decimal_mark(layout, column->position);
        column->was_surveyed = true;
    }
    if (!column->decimal_mark && layout->separator != ';' && !strchr(at->text, ',')) {
        column->decimal_mark = '.';
    }
}

static bool read_number(const struct place *at, struct decimal *out)
{
    struct column *column = at->column;
    const struct column_rule *rule = column->rule;
    bool is_stated = at->scan->rules->dialect.decimal_mark;
    if (!is_stated && !needs_value(rule)) {
        return cell_is_number(at->text) || wrong_type(at);
    }
    if (!column->decimal_mark && strpbrk(at->text, ".,") && cell_is_number(at->text)) {
        choose_mark(at);
        if (!column->decimal_mark) {
            return ambiguous(at, "may have decimals or thousands; set `decimal` to \".\" or \",\"");
        }
    }
    if (!decimal_parse(at->text, column->decimal_mark == ',' ? ',' : '.', out)) {
        return !is_stated && cell_is_number(at->text)
                   ? ambiguous(at, "has another decimal mark than the rest; set `decimal`")
                   : wrong_type(at);
    }
    if (out->is_rounded && needs_value(rule)) {
        return report(at, HOLDGATE_UNKNOWN, "precision", "has more than 37 digits", "");
    }
    return rule->type == CELL_NUMBER || decimal_is_whole(*out) || wrong_type(at);
}

static bool read_date(const struct place *at, struct decimal *out)
{
    const holdgate_value *formats = at->scan->rules->date_formats;
    for (size_t i = 0; i < holdgate_count(formats); i++) {
        if (cell_parse_formatted(at->text, holdgate_item(formats, i)->text, out)) {
            return true;
        }
    }
    if (cell_parse(at->text, at->column->rule->type, '.', out)) {
        return true;
    }
    return !formats && cell_resembles_date(at->text)
               ? ambiguous(at, "is not written YYYY-MM-DD; set `date_format`, such as \"%d/%m/%Y\"")
               : wrong_type(at);
}

static bool read_value(const struct place *at, struct decimal *out)
{
    switch (at->column->rule->type) {
    case CELL_INTEGER:
    case CELL_NUMBER:
        return read_number(at, out);
    case CELL_DATE:
    case CELL_DATETIME:
        return read_date(at, out);
    default:
        return cell_parse(at->text, at->column->rule->type, '.', out) || wrong_type(at);
    }
}

/* Numbers, dates and booleans are the same if their values are, however they are spelled. */
static void check_identity(const struct place *at, struct decimal value)
{
    const struct column_rule *rule = at->column->rule;
    struct decimal_text plain;
    const char *key = at->text;
    if (rule->type != CELL_STRING) {
        plain = decimal_format(value);
        key = plain.text;
    }
    if (rule->values && !seen_find(&at->column->allowed, key)) {
        scan_report(at->scan, &at->column->tally, HOLDGATE_FAIL, "value", at->line,
                    "%s: \"%.80s\" is not one of %.700s%s", rule->name, at->text,
                    rule->values->json, lookalike_hint(at->text, rule->values->json));
    }
    uint64_t first = rule->is_unique ? seen_add(&at->column->seen, key, at->line) : 0;
    if (first) {
        char line[24];
        snprintf(line, sizeof(line), "%" PRIu64, first);
        report(at, HOLDGATE_FAIL, "duplicate", "is also on line ", line);
    }
}

static void check_pattern(const struct place *at, size_t size)
{
    const struct pattern *pattern = &at->column->rule->pattern;
    enum match match = pattern_match(pattern, at->text, size);
    if (match == MATCH_NONE) {
        report(at, HOLDGATE_FAIL, "pattern", "does not match ", pattern->source);
    } else if (match == MATCH_UNDECIDED) {
        report(at, HOLDGATE_UNKNOWN, "pattern", "takes too much backtracking in ", pattern->source);
    }
}

void column_check(const struct scan *scan, struct column *column, struct csv_cell cell,
                  uint64_t line)
{
    const struct column_rule *rule = column->rule;
    const struct place at = {scan, column, cell.text, line};
    struct decimal value = {0};
    if (cell.size == 0) {
        if (rule->is_required) {
            scan_report(scan, &column->tally, HOLDGATE_FAIL, "required", line,
                        "%s is empty, and is required", rule->name);
        }
        return;
    }
    if (!read_value(&at, &value)) {
        column->has_unread_cells = true;
        return;
    }
    if (rule->min.text && decimal_compare(value, rule->min.value) < 0) {
        report(&at, HOLDGATE_FAIL, "range", "is below the minimum of ", rule->min.text);
    }
    if (rule->max.text && decimal_compare(value, rule->max.value) > 0) {
        report(&at, HOLDGATE_FAIL, "range", "is above the maximum of ", rule->max.text);
    }
    if (rule->pattern.code) {
        check_pattern(&at, cell.size);
    }
    if (rule->values || rule->is_unique) {
        check_identity(&at, value);
    }
    if (rule->is_summed) {
        column->sum = decimal_add(column->sum, value);
    }
}
