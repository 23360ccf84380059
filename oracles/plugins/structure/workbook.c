/* An Excel workbook: its sheets, the header and rows of one of them, and the errors in all. */
#include "office.h"

#include "base/text/path.h"

#include <stdlib.h>

enum {
    MOST_ERRORS = 1000
};

struct workbook {
    struct office office;
    struct reading *reading;
    struct pool *pool;
    struct texts sheets;
    struct texts sheet_ids;
    struct map targets; /* of the relationships, by id */
    const char *strings_target;
    struct texts strings;
    bool has_bare_formula;

    /* The sheet that is being read. Its header is its first row that holds anything. */
    const char *sheet;
    struct texts header;
    int64_t rows;
    bool row_has_value;

    /* The cell or the shared string that is being read. */
    char type[16];
    char place[16];
    struct buffer value;
    bool is_filling;
    bool is_phonetic;
    bool has_formula;
};

static const char *attribute(const char **attributes, const char *local_name)
{
    while (*attributes && !text_equal(xml_local_name(attributes[0]), local_name)) {
        attributes += 2;
    }
    return *attributes ? attributes[1] : "";
}

static void on_definition(void *context, const char *full_name, const char **attributes)
{
    struct workbook *book = context;
    struct pool *pool = book->pool;
    if (text_equal(xml_local_name(full_name), "sheet")) {
        LIST_ADD(pool, &book->sheets, pool_text(pool, attribute(attributes, "name")));
        LIST_ADD(pool, &book->sheet_ids, pool_text(pool, attribute(attributes, "id")));
    } else if (text_equal(xml_local_name(full_name), "Relationship")) {
        const char *target =
            path_normalize(pool, path_join(pool, "/xl", attribute(attributes, "Target"))) + 1;
        map_put(pool, &book->targets, pool_text(pool, attribute(attributes, "Id")), target);
        if (text_ends_with(attribute(attributes, "Type"), "/sharedStrings")) {
            book->strings_target = target;
        }
    }
}

static void on_start(void *context, const char *full_name, const char **attributes)
{
    struct workbook *book = context;
    const char *name = xml_local_name(full_name);
    if (text_equal(name, "c") || text_equal(name, "si")) {
        snprintf(book->type, sizeof(book->type), "%s", attribute(attributes, "t"));
        snprintf(book->place, sizeof(book->place), "%s", attribute(attributes, "r"));
        buffer_truncate(&book->value, 0);
        book->has_formula = false;
    }
    book->has_formula |= text_equal(name, "f");
    book->is_phonetic |= text_equal(name, "rPh");
    book->is_filling = (text_equal(name, "v") || text_equal(name, "t")) && !book->is_phonetic;
}

static void on_text(void *context, const char *text, int size)
{
    struct workbook *book = context;
    if (book->is_filling) {
        buffer_add(&book->value, text, (size_t)size);
    }
}

static void take_cell(struct workbook *book)
{
    struct pool *pool = book->pool;
    struct reading *reading = book->reading;
    const char *text = buffer_text(&book->value);
    size_t index = strtoul(text, NULL, 10);
    book->has_bare_formula |= book->has_formula && !*text && !text_equal(book->type, "str");
    if (*text && text_equal(book->type, "s") && index < book->strings.count) {
        text = book->strings.items[index];
    } else if (*text && text_equal(book->type, "s") && !reading->is_unread) {
        report_damage(reading, "the text of %s!%s is missing", book->sheet, book->place);
    } else if (text_equal(book->type, "e") && reading->errors.count < MOST_ERRORS) {
        LIST_ADD(pool, &reading->errors,
                 pool_format(pool, "%s!%s is %.40s", book->sheet, book->place, text));
    }
    book->row_has_value |= *text || book->has_formula;
    if (book->rows == 0 && *text) {
        LIST_ADD(pool, &book->header, pool_text(pool, text));
    }
}

static void on_end(void *context, const char *full_name)
{
    struct workbook *book = context;
    const char *name = xml_local_name(full_name);
    book->is_filling = false;
    book->is_phonetic &= !text_equal(name, "rPh");
    if (text_equal(name, "si")) {
        LIST_ADD(book->pool, &book->strings, pool_text(book->pool, buffer_text(&book->value)));
    } else if (text_equal(name, "c")) {
        take_cell(book);
    } else if (text_equal(name, "row")) {
        book->rows += book->row_has_value;
        book->row_has_value = false;
    }
}

static const struct handlers cells = {on_start, on_end, on_text};

static bool read_sheet(struct workbook *book, size_t index)
{
    const holdgate_value *wanted = holdgate_get(book->reading->call->config, "sheets");
    const char *target = map_get(&book->targets, book->sheet_ids.items[index]);
    book->sheet = book->sheets.items[index];
    book->header = (struct texts){0};
    book->rows = 0;
    if (!target) {
        return report_damage(book->reading, "its sheet %s is missing", book->sheet);
    }
    if (!office_parse(&book->office, target, &cells, book)) {
        return false;
    }
    if (index == 0 ||
        (holdgate_count(wanted) > 0 && text_equal(holdgate_item(wanted, 0)->text, book->sheet))) {
        reading_names(book->reading, "columns", &book->header);
        reading_count(book->reading, "rows", MAX(book->rows - 1, 0));
    }
    return true;
}

void workbook_read(struct reading *reading)
{
    static const struct handlers definitions = {on_definition};
    struct workbook book = {.reading = reading, .pool = reading->pool};
    struct office *office = &book.office;
    bool ok = office_open(reading, office) &&
              office_parse(office, "xl/workbook.xml", &definitions, &book) &&
              office_parse(office, "xl/_rels/workbook.xml.rels", &definitions, &book) &&
              (book.sheets.count > 0 || report_damage(reading, "it has no sheet"));
    /* Some writers name a table of strings and then, having none, leave it out. */
    if (ok && book.strings_target && office_find(office, book.strings_target)) {
        ok = office_parse(office, book.strings_target, &cells, &book);
    }
    for (size_t i = 0; ok && i < book.sheets.count; i++) {
        ok = read_sheet(&book, i);
    }
    if (ok && office_read_rest(office)) {
        reading_names(reading, "sheets", &book.sheets);
    }
    if (book.has_bare_formula) {
        json_object_set_new(reading->facts, "not_covered",
                            json_string("formulas with no stored result were not calculated"));
    }
    buffer_free(&book.value);
}
