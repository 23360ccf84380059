#include "verifiers/view/line.h"

#include "base/data/codec.h"
#include "base/text/text.h"

#define LONGEST_CELL ((size_t)64 * KIB)

static const struct {
    const char *name;
    const char *before;
    const char *after;
} kinds[] = {
    [LINE_SECTION] = {"section", "== ", " =="},
    [LINE_HEADING] = {"heading", "# ", ""},
    [LINE_TEXT] = {"text", "", ""},
    [LINE_ITEM] = {"item", "", ""},
    [LINE_CODE] = {"code", "", ""},
    [LINE_OUTPUT] = {"output", "", ""},
    [LINE_REMARK] = {"remark", "[", "]"},
    [LINE_HEADER] = {"header", "", ""},
    [LINE_ROW] = {"row", "", ""},
    [LINE_PICTURE] = {"picture", "[", "]"},
};

static const char *const style_names[] = {"", "strong", "emphasis", "code", "deleted", "address"};

static void write_cell(const struct cell *cell, const char *text, enum escape_mode mode,
                       struct buffer *out)
{
    size_t size = cell->end - cell->start;
    text_escape_into(out, text + cell->start, MIN(size, LONGEST_CELL), mode);
    if (size > LONGEST_CELL) {
        buffer_format(out, " [cut: %zu more bytes]", size - LONGEST_CELL);
    }
}

void line_write_text(const struct line *line, const char *text, struct buffer *out)
{
    bool is_row = line->kind == LINE_HEADER || line->kind == LINE_ROW;
    int indent = line->kind == LINE_HEADING ? 0 : 2 * line->depth;
    buffer_format(out, "%*s%s", indent, "", kinds[line->kind].before);
    LIST_EACH(cell, &line->cells) {
        buffer_add_text(out, is_row && cell != line->cells.items ? "\t" : "");
        write_cell(cell, text, is_row ? ESCAPE_ONE_LINE : ESCAPE_KEEP_LINES, out);
    }
    buffer_format(out, "%s\n", kinds[line->kind].after);
}

void line_write_json(const struct line *line, const char *text, struct buffer *out)
{
    json_t *cells = json_array();
    json_t *styles = json_array();
    LIST_EACH(cell, &line->cells) {
        AUTO_BUFFER inert = {0};
        write_cell(cell, text, ESCAPE_KEEP_LINES, &inert);
        json_array_append_new(cells, json_from_text(buffer_text(&inert)));
        json_array_append_new(styles, json_string(style_names[cell->style]));
    }
    AUTO_JSON *object =
        must_have(json_pack("{s:s, s:I, s:i, s:o, s:o, s:s*}", "kind", kinds[line->kind].name,
                            "number", (json_int_t)line->number, "depth", line->depth, "cells",
                            cells, "styles", styles, "picture", line->picture));
    json_write(object, JSON_STYLE_ASCII, out);
    buffer_add_char(out, '\n');
}
