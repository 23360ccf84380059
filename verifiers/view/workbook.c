/* An Excel workbook's sheets, hidden ones too. Cells show as they are stored, but for dates. */
#include "base/data/map.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "verifiers/view/formats.h"
#include "verifiers/view/package.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Days from each of Excel's two epochs to 1970, and to the end of the year 9999. */
enum {
    DAYS_FROM_1900 = 25569,
    DAYS_FROM_1904 = 24107,
    LAST_DAY = 2958465,
};

struct workbook {
    struct office_package package;
    struct viewer *viewer;
    struct pool *pool;
    struct {
        LIST_OF(struct pair);
    } sheets;                /* a name, and a relationship's id */
    struct map targets;      /* of the relationships */
    struct map number_codes; /* by id, where the workbook defines them */
    struct {
        LIST_OF(bool);
    } date_styles;
    struct texts strings;
    const char *comments; /* the target that the last sheet's relationships name, or NULL */
    bool is_from_1904;
    bool is_in_cell_styles;
    bool is_phonetic;

    /* The cell or the shared string that is being read. */
    struct buffer value;
    struct buffer formula;
    struct buffer *filling;
    enum {
        CELL_NUMBER,
        CELL_SHARED,
        CELL_BOOLEAN,
        CELL_TEXT
    } type;
    size_t style;
    size_t column;
};

static const char *copy_of(struct workbook *book, const char **attributes, const char *name)
{
    return pool_text(book->pool, attribute_of(attributes, name));
}

static bool is_date_format(const struct workbook *book, const char *id)
{
    const char *code = map_get(&book->number_codes, id);
    if (!code) {
        long number = strtol(id, NULL, 10);
        return (number >= 14 && number <= 22) || (number >= 45 && number <= 47);
    }
    /* Letters in quotes, in brackets or after a backslash are no fields. */
    for (; code && *code && !strchr("dmyhsDMYHS", *code); code = code ? code + 1 : NULL) {
        code = *code == '"' || *code == '[' ? strchr(code + 1, *code == '[' ? ']' : '"')
                                            : code + (*code == '\\' && code[1]);
    }
    return code && *code;
}

/* The workbook's own parts share no names of elements, so one handler reads them all. */
static void on_definition(void *context, const char *full_name, const char **attributes)
{
    struct workbook *book = context;
    struct pool *pool = book->pool;
    const char *name = xml_local_name(full_name);
    if (text_equal(name, "sheet")) {
        bool is_hidden = text_is_one_of(attribute_of(attributes, "state"), "hidden veryHidden");
        const char *title = pool_format(pool, "%s%s", attribute_of(attributes, "name"),
                                        is_hidden ? " (hidden)" : "");
        LIST_ADD(pool, &book->sheets, (struct pair){title, copy_of(book, attributes, "id")});
    } else if (text_equal(name, "workbookPr")) {
        book->is_from_1904 |= text_is_one_of(attribute_of(attributes, "date1904"), "1 true");
    } else if (text_equal(name, "Relationship")) {
        const char *target = path_join(pool, "/xl", attribute_of(attributes, "Target"));
        map_put(pool, &book->targets, copy_of(book, attributes, "Id"),
                path_normalize(pool, target) + 1);
    } else if (text_equal(name, "numFmt")) {
        map_put(pool, &book->number_codes, copy_of(book, attributes, "numFmtId"),
                copy_of(book, attributes, "formatCode"));
    } else if (text_equal(name, "xf") && book->is_in_cell_styles) {
        LIST_ADD(pool, &book->date_styles,
                 is_date_format(book, attribute_of(attributes, "numFmtId")));
    } else if (text_ends_with(name, "Xfs")) {
        book->is_in_cell_styles = text_equal(name, "cellXfs");
    }
}

/* From 1, for a reference such as AB12; 0 without one. */
static size_t column_of(const char *reference)
{
    size_t column = 0;
    for (; isupper((uint8_t)*reference) && column <= MOST_COLUMNS; reference++) {
        column = column * 26 + (size_t)(*reference - 'A' + 1);
    }
    return column;
}

static void on_start(void *context, const char *full_name, const char **attributes)
{
    struct workbook *book = context;
    const char *name = xml_local_name(full_name);
    if (text_equal(name, "row")) {
        int64_t number = strtoll(attribute_of(attributes, "r"), NULL, 10);
        book->viewer->line.number = MAX(book->viewer->line.number, MIN(number, INT32_MAX));
        book->column = 0;
    } else if (text_equal(name, "comment")) {
        viewer_format(book->viewer, "%s", attribute_of(attributes, "ref"));
    } else if (text_equal(name, "c")) {
        const char *type = attribute_of(attributes, "t");
        size_t column = column_of(attribute_of(attributes, "r"));
        book->type = text_equal(type, "s")             ? CELL_SHARED
                     : text_equal(type, "b")           ? CELL_BOOLEAN
                     : !*type || text_equal(type, "n") ? CELL_NUMBER
                                                       : CELL_TEXT;
        book->style = strtoul(attribute_of(attributes, "s"), NULL, 10);
        book->column = MAX(column, book->column + 1);
    }
    book->is_phonetic |= text_equal(name, "rPh");
    book->filling = text_equal(name, "f")                               ? &book->formula
                    : text_is_one_of(name, "v t") && !book->is_phonetic ? &book->value
                                                                        : NULL;
}

static void on_text(void *context, const char *text, int size)
{
    struct workbook *book = context;
    if (book->filling) {
        buffer_add(book->filling, text, (size_t)size);
    }
}

static void write_number(struct workbook *book, const char *text)
{
    char *end = NULL;
    double number = strtod(text, &end);
    bool is_date = book->style < book->date_styles.count && book->date_styles.items[book->style];
    if (*end) {
        viewer_format(book->viewer, "%s", text);
    } else if (is_date && number >= 0 && number < 1) {
        long seconds = lround(number * 86400);
        viewer_format(book->viewer, "%02ld:%02ld:%02ld", seconds / 3600, seconds / 60 % 60,
                      seconds % 60);
    } else if (is_date && number >= 1 && number <= LAST_DAY) {
        number -= book->is_from_1904 ? DAYS_FROM_1904 : DAYS_FROM_1900;
        viewer_add_time(book->viewer, llround(number * 86400), false);
    } else {
        viewer_format(book->viewer, "%.15g", number); /* as many digits as Excel shows */
    }
}

static void write_cell(struct workbook *book)
{
    struct viewer *viewer = book->viewer;
    const char *text = buffer_text(&book->value);
    size_t index = strtoul(text, NULL, 10);
    while (viewer->line.cells.count < MIN(book->column, MOST_COLUMNS + 1)) {
        viewer_cell(viewer);
    }
    if (!*text) { /* a program that does not calculate stores the formula alone */
        viewer_format(viewer, "=%s", buffer_text(&book->formula));
    } else if (book->type == CELL_SHARED && index < book->strings.count) {
        viewer_format(viewer, "%s", book->strings.items[index]);
    } else if (book->type == CELL_NUMBER) {
        write_number(book, text);
    } else {
        viewer_format(viewer, "%s", book->type != CELL_BOOLEAN ? text : index ? "TRUE" : "FALSE");
    }
}

static void on_end(void *context, const char *full_name)
{
    struct workbook *book = context;
    const char *name = xml_local_name(full_name);
    book->filling = NULL;
    book->is_phonetic &= !text_equal(name, "rPh");
    if (text_equal(name, "si")) {
        LIST_ADD(book->pool, &book->strings, pool_text(book->pool, buffer_text(&book->value)));
    } else if (text_equal(name, "c") && book->value.size + book->formula.size > 0) {
        write_cell(book);
    } else if (text_equal(name, "row") && book->viewer->line.cells.count > 0) {
        viewer_end_line(book->viewer, book->viewer->line.number == 1 ? LINE_HEADER : LINE_ROW);
        package_stop_if_full(&book->package);
    } else if (text_equal(name, "comment")) {
        viewer_cell(book->viewer);
        viewer_add(book->viewer, buffer_text(&book->value), book->value.size);
        viewer_end_line(book->viewer, LINE_ROW);
        package_stop_if_full(&book->package);
    }
    if (text_is_one_of(name, "si c row comment")) {
        buffer_truncate(&book->value, 0);
        buffer_truncate(&book->formula, 0);
    }
}

static const struct xml_handlers cells = {on_start, on_end, on_text};

static void on_sheet_relationship(void *context, UNUSED const char *name, const char **attributes)
{
    struct workbook *book = context;
    if (text_ends_with(attribute_of(attributes, "Type"), "/comments")) {
        book->comments = copy_of(book, attributes, "Target");
    }
}

/* The member that holds the comments on the sheet at `target`, or NULL. */
static const char *find_comments(struct workbook *book, const char *target)
{
    static const struct xml_handlers relationships = {on_sheet_relationship};
    struct pool *pool = book->pool;
    const char *base = path_base(target);
    const char *folder = pool_format(pool, "/%.*s", (int)(base - target), target);
    book->comments = NULL;
    package_parse(&book->package, pool_format(pool, "%s_rels/%s.rels", folder + 1, base),
                  &relationships, book);
    return book->comments ? path_normalize(pool, path_join(pool, folder, book->comments)) + 1
                          : NULL;
}

static void write_section(struct workbook *book, const char *title, const char *target)
{
    if (viewer_section(book->viewer, title) &&
        (!target || !package_parse(&book->package, target, &cells, book))) {
        viewer_note(book->viewer, "\"%s\" is missing", title);
    }
}

void workbook_view(struct viewer *viewer)
{
    static const struct xml_handlers definitions = {on_definition};
    struct workbook book = {.viewer = viewer, .pool = viewer->descent->pool};
    package_open(viewer, &book.package);
    if (!package_parse(&book.package, "xl/workbook.xml", &definitions, &book)) {
        viewer_note(viewer, "it holds no workbook");
    }
    package_parse(&book.package, "xl/_rels/workbook.xml.rels", &definitions, &book);
    package_parse(&book.package, "xl/styles.xml", &definitions, &book);
    package_parse(&book.package, "xl/sharedStrings.xml", &cells, &book);
    LIST_EACH(sheet, &book.sheets) {
        const char *target = map_get(&book.targets, sheet->value);
        const char *comments = target ? find_comments(&book, target) : NULL;
        write_section(&book, sheet->key, target);
        if (comments) {
            write_section(&book, pool_format(book.pool, "Comments on %s", sheet->key), comments);
        }
    }
    if (package_find(&book.package, "xl/charts/chart*.xml").count > 0) {
        viewer_note(viewer, "its charts are not shown");
    }
    package_write_pictures(&book.package);
    buffer_free(&book.value);
    buffer_free(&book.formula);
}
