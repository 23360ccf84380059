/* The paragraphs and tables of Word, PowerPoint and all OpenDocument files, whose XML is alike. */
#include "base/text/path.h"
#include "base/text/text.h"
#include "verifiers/view/formats.h"
#include "verifiers/view/package.h"

#include <stdlib.h>
#include <string.h>

#define ROWS "tr table-row"
#define CELLS "tc table-cell covered-table-cell"
/* Tab stops, second copies for older readers, deleted text, and pictures in base64. */
#define NOT_SHOWN "tabs tabLst Fallback rPh tracked-changes binary-data"

static const char *const office_parts[] = {
    "word/document*.xml",
    "word/@(header*|footer*|footnotes|endnotes|comments).xml",
    "ppt/slides/slide*.xml",
    "ppt/@(notesSlides/notesSlide|comments/)*.xml",
};

struct walk {
    struct office_package package;
    struct viewer *viewer;
    bool is_open_document;
    bool is_spreadsheet;
    int64_t hidden_depth;
    int64_t text_depth; /* of elements whose characters are the document's */
    int64_t row_depth;  /* a table within a cell is only more text of that cell */
    enum line_kind kind;

    /* OpenDocument writes equal neighbours once, and pads a sheet with millions of empty ones. */
    struct buffer cell;
    int64_t cell_repeats;
    int64_t row_repeats;
    int64_t empty_cells;
};

static int64_t count_of(const char **attributes, const char *name, int64_t most)
{
    int64_t count = strtoll(attribute_of(attributes, name), NULL, 10);
    return MIN(MAX(count, 1), most);
}

static void add(struct walk *walk, const char *text, size_t size)
{
    if (walk->row_depth > 0) {
        buffer_add(&walk->cell, text, size);
    } else {
        viewer_add(walk->viewer, text, size);
    }
}

static void end_paragraph(struct walk *walk)
{
    if (walk->row_depth > 0) {
        add(walk, "\n", walk->cell.size > 0);
    } else if (walk->viewer->line.cells.count > 0) {
        viewer_end_line(walk->viewer, walk->kind);
    }
    walk->kind = LINE_TEXT;
    walk->viewer->line.depth = 0;
}

static void end_cell(struct walk *walk)
{
    struct viewer *viewer = walk->viewer;
    size_t size = walk->cell.size - text_ends_with(buffer_text(&walk->cell), "\n");
    walk->empty_cells += size == 0 ? walk->cell_repeats : 0;
    for (int64_t i = -walk->empty_cells;
         size > 0 && i < walk->cell_repeats && viewer->line.cells.count <= MOST_COLUMNS; i++) {
        viewer_cell(viewer);
        viewer_add(viewer, walk->cell.bytes, i < 0 ? 0 : size);
    }
    walk->empty_cells = size == 0 ? walk->empty_cells : 0;
    buffer_truncate(&walk->cell, 0);
}

static void end_row(struct walk *walk)
{
    struct viewer *viewer = walk->viewer;
    int64_t next = viewer->line.number + walk->row_repeats;
    if (viewer->line.cells.count > 0) {
        viewer_end_line(viewer,
                        walk->is_spreadsheet && viewer->line.number == 1 ? LINE_HEADER : LINE_ROW);
        if (walk->row_repeats > 1) {
            viewer_format(viewer, "that row is there %lld times", (long long)walk->row_repeats);
            viewer_end_line(viewer, LINE_REMARK);
        }
    }
    viewer->line.number = next;
    walk->empty_cells = 0;
}

static void start_heading(struct walk *walk, int64_t level)
{
    walk->kind = LINE_HEADING;
    walk->viewer->line.depth = walk->row_depth > 0 ? 0 : (int)MIN(MAX(level, 1), 6);
}

static void start_inline(struct walk *walk, const char *name, const char **attributes)
{
    const char *style = text_equal(name, "pStyle") ? attribute_of(attributes, "val") : "";
    if (text_starts_with(style, "Heading") || text_equal(style, "Title")) {
        start_heading(walk, strtoll(style + strcspn(style, "123456"), NULL, 10));
    } else if (text_equal(name, "h")) {
        start_heading(walk, count_of(attributes, "outline-level", 6));
    } else if (text_is_one_of(name, "br cr line-break")) {
        end_paragraph(walk);
    } else if (text_is_one_of(name, "tab s")) {
        add(walk, name[0] == 's' ? " " : "\t", 1);
    }
}

static bool holds_text(const struct walk *walk, const char *name)
{
    return text_is_one_of(name, walk->is_open_document ? "p h" : "t text");
}

static void on_start(void *context, const char *full_name, const char **attributes)
{
    struct walk *walk = context;
    const char *name = xml_local_name(full_name);
    walk->is_spreadsheet |= text_equal(full_name, "office:spreadsheet");
    bool is_section = walk->row_depth == 0 &&
                      text_equal(full_name, walk->is_spreadsheet ? "table:table" : "draw:page");
    if (walk->hidden_depth > 0 || text_is_one_of(name, NOT_SHOWN) ||
        (is_section && !viewer_section(walk->viewer, attribute_of(attributes, "name")))) {
        walk->hidden_depth++;
        return;
    }
    walk->text_depth += holds_text(walk, name);
    if (text_is_one_of(name, ROWS)) {
        end_paragraph(walk);
        if (++walk->row_depth == 1) {
            walk->row_repeats = count_of(attributes, "number-rows-repeated", INT32_MAX);
        }
    } else if (text_is_one_of(name, CELLS) && walk->row_depth == 1) {
        walk->cell_repeats = count_of(attributes, "number-columns-repeated", INT32_MAX);
    } else {
        start_inline(walk, name, attributes);
    }
}

static void on_end(void *context, const char *full_name)
{
    struct walk *walk = context;
    const char *name = xml_local_name(full_name);
    if (walk->hidden_depth > 0) {
        walk->hidden_depth--;
        return;
    }
    walk->text_depth -= holds_text(walk, name);
    if (text_is_one_of(name, "p h")) {
        end_paragraph(walk);
    } else if (text_is_one_of(name, CELLS) && walk->row_depth == 1) {
        end_cell(walk);
    } else if (text_is_one_of(name, ROWS) && --walk->row_depth == 0) {
        end_row(walk);
    } else if (text_is_one_of(name, "tbl table") && walk->row_depth == 0 && !walk->is_spreadsheet) {
        viewer_end_line(walk->viewer, LINE_TEXT); /* so that the next table is one of its own */
    }
}

static void on_text(void *context, const char *text, int size)
{
    struct walk *walk = context;
    if (walk->hidden_depth == 0 && walk->text_depth > 0) {
        add(walk, text, (size_t)size);
    }
}

static bool write_part(struct walk *walk, const char *name)
{
    static const struct xml_handlers handlers = {on_start, on_end, on_text};
    walk->hidden_depth = walk->text_depth = walk->row_depth = 0;
    walk->kind = LINE_TEXT;
    return package_parse(&walk->package, name, &handlers, walk);
}

void office_view(struct viewer *viewer)
{
    struct walk walk = {.viewer = viewer};
    package_open(viewer, &walk.package);
    for (size_t i = 0; i < COUNT_OF(office_parts); i++) {
        struct texts names = package_find(&walk.package, office_parts[i]);
        LIST_EACH(name, &names) {
            const char *base = path_base(*name);
            if (viewer_section(viewer,
                               pool_bytes(viewer->descent->pool, base, strcspn(base, ".")))) {
                write_part(&walk, *name);
            }
        }
    }
    walk.is_open_document = viewer->descent->preview.sections.count == 0;
    if (walk.is_open_document && sample_is_named(&viewer->file, "odt ott")) {
        viewer_section(viewer, "document");
    }
    if (walk.is_open_document && !write_part(&walk, "content.xml")) {
        viewer_note(viewer, "it holds no document");
    }
    package_write_pictures(&walk.package);
    buffer_free(&walk.cell);
}
