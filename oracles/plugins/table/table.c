/* The table oracle: a CSV or TSV file has the columns, cells and totals that the policy wants. */
#include "scan.h"

#include <inttypes.h>

static const holdgate_option options[] = {
    {"columns", 0,
     "a list of names, or a map from each name to its type or to a map of type, required, unique, "
     "min, max, pattern, values and sum"},
    {"extra_columns", 0, "true allows columns that are not listed"},
    {"rows", 0, "a map of min, max, equals, and input (as many rows as that input has)"},
    {"separator", 0, "one character, or tab; by default it is found out"},
    {"decimal", 0, "the decimal mark, \".\" or \",\"; by default it is found out"},
    {"encoding", 0, "utf-8, utf-16, latin-1 or any name of iconv's; by default it is found out"},
    {"date_format", 0, "a strptime format, or a list of them, for dates that are not ISO 8601"},
    {"header_line", 0, "the line that the header is on; by default it is found out"},
    {0},
};

/* A sum that lacks some of its cells proves nothing, and each of those has its own finding. */
static bool has_whole_sum(const struct scan *scan, const struct column *column)
{
    return column->position != NOT_PRESENT && !column->has_unread_cells && !scan->has_uneven_rows;
}

/* Counts an input's rows, and sums the reference's column if it has one. */
static bool measure_input(const struct scan *subject, const struct reference *reference,
                          uint64_t *out_rows, struct decimal *out_sum)
{
    const holdgate_call *call = subject->call;
    const holdgate_file *input = holdgate_find(call->inputs, reference->input);
    if (!input) {
        holdgate_report(call, HOLDGATE_UNKNOWN, "input", subject->file, 0,
                        "there is no input named %s to compare with; pass it with --input",
                        reference->input);
        return false;
    }
    struct column_rule column = {reference->column, CELL_NUMBER, .is_summed = true};
    struct rules rules = {
        .dialect = reference->dialect,
        .columns = &column,
        .column_count = reference->column ? 1 : 0,
        .allows_extra_columns = true,
    };
    CLEANUP(scan_free) struct scan scan = {call, input, &rules, subject->file};
    bool is_whole = scan_run(&scan) && !scan.has_uneven_rows;
    *out_rows = scan.rows;
    *out_sum = scan.columns[0].sum;
    return is_whole && (!reference->column || has_whole_sum(&scan, &scan.columns[0]));
}

static void check_sum(const struct scan *scan, const struct column *column)
{
    const struct column_rule *rule = column->rule;
    const struct reference *like = &rule->sum_like;
    struct decimal wanted = rule->sum.value;
    if (like->input && !measure_input(scan, like, &(uint64_t){0}, &wanted)) {
        return;
    }
    struct decimal distance = decimal_distance(column->sum, wanted);
    if (distance.is_rounded) {
        scan_report(scan, NULL, HOLDGATE_UNKNOWN, "precision", 0,
                    "the sum of %s needs more than 37 digits", rule->name);
        return;
    }
    OWNED char *key = format_text("sum of %s", rule->name);
    call_note(scan->call, scan->file, key, "%s", decimal_format(column->sum).text);
    if (decimal_compare(distance, rule->tolerance) > 0) {
        scan_report(scan, NULL, HOLDGATE_FAIL, "sum", 0, "the sum of %s is %s, not %s%s%s",
                    rule->name, decimal_format(column->sum).text, decimal_format(wanted).text,
                    like->input ? " as in the input " : "", like->input ? like->input : "");
    }
}

static void check_rows(const struct scan *scan)
{
    const struct reference *like = &scan->rules->rows_like;
    uint64_t wanted = 0;
    call_check_count(scan->call, scan->file, "rows", scan->rows, scan->rules->rows);
    if (like->input && measure_input(scan, like, &wanted, &(struct decimal){0}) &&
        wanted != scan->rows) {
        scan_report(scan, NULL, HOLDGATE_FAIL, "rows", 0,
                    "the number of rows is %" PRIu64 ", not %" PRIu64 " as in the input %s",
                    scan->rows, wanted, like->input);
    }
}

static void check_file(const holdgate_call *call, const holdgate_file *file,
                       const struct rules *rules)
{
    CLEANUP(scan_free) struct scan scan = {call, file, rules, file};
    if (!scan_run(&scan)) {
        return;
    }
    const char separator[] = {scan.layout.separator, '\0'};
    call_note(call, file, "rows", "%" PRIu64, scan.rows);
    call_note(call, file, "encoding", "%s", scan.layout.encoding);
    call_note(call, file, "separator", "%s", separator[0] == '\t' ? "tab" : separator);
    call_note(call, file, "header_line", "%" PRIu64, scan.layout.header_line);
    check_rows(&scan);
    for (size_t i = 0; i < rules->column_count; i++) {
        if (rules->columns[i].is_summed && has_whole_sum(&scan, &scan.columns[i])) {
            check_sum(&scan, &scan.columns[i]);
        }
    }
}

/* Each fault is a finding, and a finding outranks the PASS returned here. */
static holdgate_verdict check(const holdgate_call *call)
{
    CLEANUP(rules_free) struct rules rules;
    if (!rules_read(call, &rules)) {
        return HOLDGATE_UNKNOWN;
    }
    for (size_t i = 0; i < call->subjects->count; i++) {
        check_file(call, call->subjects->items[i], &rules);
    }
    return HOLDGATE_PASS;
}

static holdgate_verdict validate(const holdgate_call *call)
{
    CLEANUP(rules_free) struct rules rules;
    return rules_read(call, &rules) ? HOLDGATE_PASS : HOLDGATE_FAIL;
}

HOLDGATE_ORACLE = {
    HOLDGATE_ORACLE_HEAD,
    "table",
    HOLDGATE_VERSION,
    "A CSV or TSV file has the expected columns, cells and totals",
    check,
    options,
    validate,
};
