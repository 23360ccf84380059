#include "support/csv/layout.h"

#include "support/csv/cell.h"

#include <strings.h>

enum {
    SAMPLE_SIZE = 200,
    MOST_TITLES = 30,
    MOST_TITLES_OF_ONE_COLUMN = 3
};

struct shape {
    uint64_t line;
    size_t count;
    size_t extent;
    size_t matches; /* cells that are expected names */
    bool is_numeric;
};

/* The start of the file as one separator would have it. */
struct trial {
    char separator;
    struct shape records[SAMPLE_SIZE];
    size_t count;
    size_t header;
    size_t agreeing; /* records as wide as the header */
};

/* Excel's "sep=;" line: its separator, or 0. */
static char announced_separator(int fd, const char *encoding)
{
    AUTO_TEXT_FILE file;
    text_file_open(&file, fd, encoding, NULL);
    text_file_next(&file);
    const char *head = buffer_text(&file.chunk);
    const char *text = head + (head[0] == '"');
    bool is_announced = strncasecmp(text, "sep=", 4) == 0 && text[4] && strchr(",;\t|:^~", text[4]);
    return (char)(is_announced && (strchr("\"\r\n", text[5]) || text[5] == text[4]) ? text[4] : 0);
}

static size_t count_matches(const struct csv_reader *reader, const struct csv_hints *hints)
{
    size_t matches = 0;
    for (size_t name = 0; name < hints->name_count; name++) {
        size_t i = 0;
        while (i < reader->extent && strcmp(reader->cells[i].text, hints->names[name]) != 0) {
            i++;
        }
        matches += i < reader->extent;
    }
    return matches;
}

static struct shape shape_of(const struct csv_reader *reader, const struct csv_hints *hints)
{
    struct shape shape = {reader->line, reader->count, reader->extent, .is_numeric = true};
    for (size_t i = 0; shape.is_numeric && i < reader->extent; i++) {
        shape.is_numeric = cell_is_number(reader->cells[i].text);
    }
    shape.matches = count_matches(reader, hints);
    return shape;
}

static size_t usual_extent(const struct trial *trial)
{
    size_t usual = 0;
    size_t most = 0;
    for (size_t i = 0; i < trial->count; i++) {
        size_t extent = trial->records[i].extent;
        size_t times = 0;
        for (size_t other = 0; other < trial->count; other++) {
            times += trial->records[other].extent == extent;
        }
        if (times > most || (times == most && extent > usual)) {
            usual = extent;
            most = times;
        }
    }
    return usual;
}

/* The record with most of the expected names, or else the first that is as wide as most are. */
static size_t choose_header(const struct trial *trial)
{
    const struct shape *records = trial->records;
    size_t limit = trial->count < MOST_TITLES ? trial->count : MOST_TITLES;
    size_t best = 0;
    for (size_t i = 0; i < limit; i++) {
        best = records[i].matches > records[best].matches ? i : best;
    }
    size_t usual = usual_extent(trial);
    for (size_t i = 0; records[best].matches == 0 && i < limit; i++) {
        if (records[i].extent >= usual) {
            return records[i].is_numeric ? 0 : i;
        }
    }
    return best;
}

static struct trial try_separator(const struct csv_layout *layout, const struct csv_hints *hints,
                                  char separator)
{
    struct trial trial = {.separator = separator};
    CLEANUP(csv_close) struct csv_reader reader;
    csv_open(&reader, layout->fd, layout->encoding, separator);
    while (trial.count < SAMPLE_SIZE && csv_next(&reader)) {
        if (reader.line >= layout->header_line) {
            trial.records[trial.count++] = shape_of(&reader, hints);
        }
    }
    trial.header = hints->header_line ? 0 : choose_header(&trial);
    for (size_t i = trial.header; i < trial.count; i++) {
        trial.agreeing += trial.records[i].count == trial.records[trial.header].count;
    }
    return trial;
}

static bool is_wide(const struct trial *trial)
{
    return trial->records[trial->header].count > 1;
}

/* Expected names count most, then whether it splits the header at all, then even rows. */
static size_t score(const struct trial *trial)
{
    size_t rank = trial->records[trial->header].matches * 2 + is_wide(trial);
    return rank * (SAMPLE_SIZE + 1) + trial->agreeing;
}

static enum csv_doubt doubt_about_header(const struct trial *trial)
{
    const struct shape *header = &trial->records[trial->header];
    for (size_t i = 0; i < trial->header; i++) {
        const struct shape *above = &trial->records[i];
        if (above->is_numeric || (header->extent > 1 ? above->extent >= header->extent
                                                     : i >= MOST_TITLES_OF_ONE_COLUMN)) {
            return CSV_ROWS_ABOVE;
        }
    }
    return header->is_numeric && header->matches == 0 ? CSV_NO_HEADER : CSV_CERTAIN;
}

struct csv_layout csv_find_layout(int fd, const struct csv_hints *hints)
{
    struct csv_layout layout = {fd, encoding_resolve(fd, hints->encoding)};
    char announced = announced_separator(fd, layout.encoding);
    const char given[] = {(char)(hints->separator ? hints->separator : announced), '\0'};
    const char *separators = given[0] ? given : ",;\t|";
    layout.header_line = hints->header_line ? hints->header_line : announced ? 2 : 1;

    struct trial best = try_separator(&layout, hints, *separators);
    while (*++separators) {
        struct trial trial = try_separator(&layout, hints, *separators);
        if (score(&trial) > score(&best)) {
            best = trial;
            layout.rival = '\0';
        } else if (score(&trial) == score(&best) && is_wide(&trial)) {
            layout.rival = trial.separator;
        }
    }
    layout.separator = best.separator;
    layout.header_line = best.count > 0 ? best.records[best.header].line : layout.header_line;
    layout.title_count = best.header;
    layout.doubt = layout.rival         ? CSV_TWO_SEPARATORS
                   : hints->header_line ? CSV_CERTAIN
                                        : doubt_about_header(&best);
    return layout;
}

bool csv_open_at_header(struct csv_reader *reader, const struct csv_layout *layout)
{
    csv_open(reader, layout->fd, layout->encoding, layout->separator);
    while (csv_next(reader)) {
        if (reader->line >= layout->header_line) {
            return true;
        }
    }
    return false;
}

char csv_find_decimal_mark(const struct csv_layout *layout, size_t column)
{
    CLEANUP(csv_close) struct csv_reader reader;
    bool has_header = csv_open_at_header(&reader, layout);
    while (has_header && csv_next(&reader)) {
        struct decimal number;
        const char *text = csv_cell_at(&reader, column).text;
        bool fits_point = decimal_parse(text, '.', &number);
        if (fits_point != decimal_parse(text, ',', &number)) {
            return fits_point ? '.' : ',';
        }
    }
    return '\0';
}
