#include "scan.h"

#include "column.h"

#include "support/lookalike.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

enum {
    MOST_LISTED = 10
};

static const struct {
    holdgate_verdict verdict;
    const char *rule;
    const char *message;
} problems[] = {
    [CSV_FINE] = {HOLDGATE_FAIL, "empty", "it has no header and no rows"},
    [CSV_BAD_ENCODING] = {HOLDGATE_UNKNOWN, "ambiguous",
                          "these bytes are not text in the file's encoding; set `encoding`"},
    [CSV_OPEN_QUOTE] = {HOLDGATE_FAIL, "syntax", "a quote opens here and is never closed"},
    [CSV_STRAY_QUOTE] = {HOLDGATE_UNKNOWN, "syntax",
                         "text follows a closing quote; write a quote inside a cell as \"\""},
    [CSV_TOO_LONG] = {HOLDGATE_UNKNOWN, "syntax",
                      "this row is over 16 MiB or a million cells; is a quote left open?"},
};

/* The places in the header that have no name. A column there is harmless while it is empty. */
struct gaps {
    size_t *positions;
    size_t count;
    size_t capacity;
};

void scan_report(const struct scan *scan, struct tally *tally, holdgate_verdict verdict,
                 const char *rule, uint64_t line, const char *format, ...)
{
    if (tally && ++*(verdict == HOLDGATE_FAIL ? &tally->failed : &tally->undecided) > MOST_LISTED) {
        return;
    }
    char message[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof(message), format, args);
    va_end(args);
    if (scan->file == scan->subject) {
        scan->call->add_finding(scan->call, verdict, rule, scan->file, line, message);
    } else if (verdict != HOLDGATE_NOTE) {
        holdgate_report(scan->call, HOLDGATE_UNKNOWN, "input", scan->subject, 0,
                        "in the input %s, line %" PRIu64 ": %s", scan->file->name, line, message);
    }
}

static void report_unlisted(const struct scan *scan, struct tally tally, const char *where)
{
    if (tally.failed > MOST_LISTED || tally.undecided > MOST_LISTED) {
        scan_report(scan, NULL, HOLDGATE_NOTE, "more", 0,
                    "%s: %" PRIu64 " faults in all, of which the first are listed", where,
                    tally.failed + tally.undecided);
    }
}

static bool report_problem(const struct scan *scan, const struct csv_reader *reader)
{
    const char *hint = reader->problem == CSV_BAD_ENCODING
                           ? encoding_hint(scan->layout.fd, scan->layout.encoding)
                           : "";
    scan_report(scan, NULL, problems[reader->problem].verdict, problems[reader->problem].rule,
                reader->line, "%s%s", problems[reader->problem].message, hint);
    return false;
}

static bool find_layout(struct scan *scan, int fd)
{
    static const char *const doubts[] = {
        [CSV_TWO_SEPARATORS] = "two separators fit it equally well; set `separator`",
        [CSV_ROWS_ABOVE] = "this looks like the header, but what is above it could be rows; "
                           "set `header_line`",
        [CSV_NO_HEADER] = "the first row holds only numbers; if it is a header, set `header_line`",
    };
    const struct rules *rules = scan->rules;
    OWNED const char **names = must_have(calloc(rules->column_count + 1, sizeof(*names)));
    struct csv_hints hints = rules->dialect.hints;
    for (hints.names = names; hints.name_count < rules->column_count; hints.name_count++) {
        names[hints.name_count] = rules->columns[hints.name_count].name;
    }
    const struct csv_layout *layout = &scan->layout;
    scan->layout = csv_find_layout(fd, &hints);
    if (layout->doubt) {
        scan_report(scan, NULL, HOLDGATE_UNKNOWN, "ambiguous", layout->header_line, "%s",
                    doubts[layout->doubt]);
    } else if (layout->title_count > 0) {
        scan_report(scan, NULL, HOLDGATE_NOTE, "title", layout->header_line,
                    "this is the header; what is above it was taken for a title");
    }
    return !layout->doubt;
}

static struct column *column_named(const struct scan *scan, const char *name)
{
    struct column *taken = NULL;
    for (size_t i = 0; i < scan->rules->column_count; i++) {
        if (strcmp(scan->columns[i].rule->name, name) == 0) {
            taken = &scan->columns[i];
            if (taken->position == NOT_PRESENT) {
                break;
            }
        }
    }
    return taken;
}

static const char *why_missing(const struct scan *scan, const struct csv_reader *header,
                               const char *name)
{
    const char *hint = "";
    for (size_t i = 0; i < header->count; i++) {
        const char *other = header->cells[i].text;
        if (strcasecmp(other, name) == 0) {
            return " (it is there in another letter case)";
        }
        if (other[0] == name[0] && !hint[0] && !column_named(scan, other)) {
            hint = lookalike_hint(other, name);
        }
    }
    /* A name beyond ASCII may differ only because the code page was guessed wrongly. */
    bool is_guessed =
        !scan->rules->dialect.hints.encoding && strcmp(scan->layout.encoding, ENCODING_LATIN1) == 0;
    return is_guessed ? " (read as Latin-1; if it is not, set `encoding`)" : hint;
}

static char *why_extra(const struct scan *scan, const char *name)
{
    for (size_t i = 0; i < scan->rules->column_count; i++) {
        const char *listed = scan->columns[i].rule->name;
        if (strcasecmp(listed, name) == 0) {
            return format_text("not listed; did you mean \"%s\"?", listed);
        }
    }
    return copy_text("not listed; list it, or set `extra_columns`");
}

static void read_header(struct scan *scan, const struct csv_reader *header, struct gaps *gaps)
{
    struct tally tally = {0};
    for (size_t i = 0; i < header->count; i++) {
        const char *name = header->cells[i].text;
        struct column *column = column_named(scan, name);
        if (column && column->position == NOT_PRESENT) {
            column->position = i;
        } else if (!name[0] && !scan->rules->allows_extra_columns) {
            gaps->positions =
                make_room(gaps->positions, &gaps->capacity, gaps->count + 1, sizeof(size_t));
            gaps->positions[gaps->count++] = i;
        } else if (column || !scan->rules->allows_extra_columns) {
            OWNED char *why = column ? copy_text("there twice") : why_extra(scan, name);
            scan_report(scan, &tally, HOLDGATE_FAIL, "extra_column", header->line,
                        "the column \"%.80s\" is %s", name, why);
        }
    }
    for (size_t i = 0; i < scan->rules->column_count; i++) {
        const char *name = scan->columns[i].rule->name;
        if (scan->columns[i].position == NOT_PRESENT) {
            scan_report(scan, NULL, HOLDGATE_FAIL, "missing_column", header->line,
                        "the header has no column \"%s\"%s", name, why_missing(scan, header, name));
        }
    }
}

static void check_row(struct scan *scan, const struct csv_reader *row, const struct gaps *gaps)
{
    for (size_t i = 0; i < gaps->count && gaps->positions[i] < row->extent; i++) {
        if (row->cells[gaps->positions[i]].size > 0) {
            scan_report(scan, &scan->tally, HOLDGATE_FAIL, "extra_column", row->line,
                        "column %zu has a value and no name", gaps->positions[i] + 1);
        }
    }
    for (size_t i = 0; i < scan->rules->column_count; i++) {
        struct column *column = &scan->columns[i];
        if (column->position != NOT_PRESENT) {
            column_check(scan, column, csv_cell_at(row, column->position), row->line);
        }
    }
}

static bool read_rows(struct scan *scan)
{
    CLEANUP(csv_close) struct csv_reader reader;
    if (!csv_open_at_header(&reader, &scan->layout)) {
        return report_problem(scan, &reader);
    }
    size_t fewest = reader.extent;
    size_t most = reader.count;
    struct gaps gaps = {0};
    read_header(scan, &reader, &gaps);
    for (; csv_next(&reader); scan->rows++) {
        if (reader.count >= fewest && reader.extent <= most) {
            check_row(scan, &reader, &gaps);
            continue;
        }
        scan->has_uneven_rows = true;
        scan_report(scan, &scan->tally, HOLDGATE_FAIL, "uneven_row", reader.line,
                    "the header has %zu cells, and this row %zu; it begins \"%.40s\"", fewest,
                    reader.count, reader.cells[0].text);
    }
    free(gaps.positions);
    return reader.problem == CSV_FINE || report_problem(scan, &reader);
}

bool scan_run(struct scan *scan)
{
    const struct rules *rules = scan->rules;
    scan->columns = must_have(calloc(rules->column_count + 1, sizeof(*scan->columns)));
    for (size_t i = 0; i < rules->column_count; i++) {
        column_start(&scan->columns[i], &rules->columns[i], rules->dialect.decimal_mark);
    }
    CLEANUP(close_descriptor) int fd = call_open(scan->call, scan->file);
    bool is_whole = fd >= 0 && find_layout(scan, fd) && read_rows(scan);
    report_unlisted(scan, scan->tally, "the rows");
    for (size_t i = 0; i < rules->column_count; i++) {
        report_unlisted(scan, scan->columns[i].tally, rules->columns[i].name);
    }
    return is_whole;
}

void scan_free(struct scan *scan)
{
    for (size_t i = 0; scan->columns && i < scan->rules->column_count; i++) {
        seen_free(&scan->columns[i].allowed);
        seen_free(&scan->columns[i].seen);
    }
    free(scan->columns);
}
