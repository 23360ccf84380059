/* One line of a view, and its two spellings: for a terminal, and as JSON for the desk. */
#pragma once

#include "base/data/buffer.h"
#include "base/data/list.h"

enum line_kind {
    LINE_SECTION, /* the name of a page, a sheet or a table */
    LINE_HEADING,
    LINE_TEXT,
    LINE_ITEM, /* of a list; the first cell is its marker */
    LINE_CODE,
    LINE_OUTPUT, /* plain text whose line breaks matter */
    LINE_REMARK, /* ours, not the file's */
    LINE_HEADER, /* a table's first row, which is repeated wherever the view starts */
    LINE_ROW,
    LINE_PICTURE, /* the text is its caption */
};

enum style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_EMPHASIS,
    STYLE_CODE,
    STYLE_DELETED,
    STYLE_ADDRESS, /* where a link leads */
};

/* A row's cell, or a stretch of prose in one style, as a range of the view's text. */
struct cell {
    size_t start;
    size_t end;
    enum style style;
};

struct line {
    enum line_kind kind;
    int64_t number;      /* within its section; a row's is the one that it has in the file */
    int depth;           /* a heading's level, or how far prose is indented */
    const char *picture; /* a data: URL, or NULL */
    struct {
        LIST_OF(struct cell);
    } cells;
};

/* Both append one inert line. `text` is what the cells are ranges of. */
void line_write_text(const struct line *line, const char *text, struct buffer *out);
void line_write_json(const struct line *line, const char *text, struct buffer *out);
