/* Markdown, through md4c. HTML stays text, and a link or a picture shows its address. */
#include "base/text/text.h"
#include "verifiers/reader/mask.h"
#include "verifiers/view/formats.h"

#include <md4c.h>
#include <string.h>

/* Stands for MASK while the text is parsed, since asterisks are markup. */
#define STAND_IN '\x1a'

enum {
    DEEPEST = 16
};

struct writer {
    struct viewer *viewer;
    enum line_kind kind;
    int depth;                 /* of lists and quotations */
    unsigned numbers[DEEPEST]; /* the next item's at each depth, or 0 for a bullet */
};

static void end_line(struct writer *writer)
{
    if (writer->viewer->line.cells.count > 0) {
        viewer_end_line(writer->viewer, writer->kind);
    }
    writer->kind = LINE_TEXT;
    writer->viewer->line.depth = MIN(writer->depth, DEEPEST);
}

static void start_item(struct writer *writer, const MD_BLOCK_LI_DETAIL *item)
{
    unsigned *number = &writer->numbers[writer->depth % DEEPEST];
    writer->kind = LINE_ITEM;
    if (*number > 0) {
        viewer_format(writer->viewer, "%u. ", (*number)++);
    } else {
        viewer_format(writer->viewer, "%s ", "\u2022");
    }
    viewer_span(writer->viewer, STYLE_PLAIN);
    if (item->is_task) {
        viewer_format(writer->viewer, "[%c] ", item->task_mark);
    }
}

static int enter_block(MD_BLOCKTYPE type, void *detail, void *context)
{
    struct writer *writer = context;
    struct line *line = &writer->viewer->line;
    if (type == MD_BLOCK_TH || type == MD_BLOCK_TD) {
        viewer_cell(writer->viewer);
        LIST_LAST(&line->cells)->style = type == MD_BLOCK_TH ? STYLE_STRONG : STYLE_PLAIN;
        writer->kind = LINE_ROW;
        return 0;
    }
    if (type == MD_BLOCK_UL || type == MD_BLOCK_OL || type == MD_BLOCK_QUOTE) {
        writer->numbers[++writer->depth % DEEPEST] =
            type == MD_BLOCK_OL ? ((MD_BLOCK_OL_DETAIL *)detail)->start : 0;
    }
    /* An item's first paragraph stays with its marker. */
    if (type != MD_BLOCK_P || writer->kind != LINE_ITEM) {
        end_line(writer);
    }
    if (type == MD_BLOCK_LI) {
        start_item(writer, detail);
    } else if (type == MD_BLOCK_H) {
        writer->kind = LINE_HEADING;
        line->depth = (int)((MD_BLOCK_H_DETAIL *)detail)->level;
    } else if (type == MD_BLOCK_CODE) {
        writer->kind = LINE_CODE;
    }
    return !viewer_wants_more(writer->viewer);
}

static int leave_block(MD_BLOCKTYPE type, UNUSED void *detail, void *context)
{
    struct writer *writer = context;
    writer->depth -= type == MD_BLOCK_UL || type == MD_BLOCK_OL || type == MD_BLOCK_QUOTE;
    if (type != MD_BLOCK_TH && type != MD_BLOCK_TD) {
        end_line(writer);
    }
    /* An empty line, so that the next table or listing is one of its own. */
    if (type == MD_BLOCK_TABLE || type == MD_BLOCK_CODE || type == MD_BLOCK_HR) {
        viewer_end_line(writer->viewer, LINE_TEXT);
    }
    return 0;
}

static void add_text(struct writer *writer, const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '\n' && writer->kind == LINE_CODE) {
            viewer_end_line(writer->viewer, LINE_CODE);
        } else {
            viewer_add(writer->viewer, text[i] == STAND_IN ? &(char){MASK} : text + i, 1);
        }
    }
}

/* A row's cell has one style. */
static void change_style(struct writer *writer, enum style style)
{
    if (writer->kind != LINE_ROW) {
        viewer_span(writer->viewer, style);
    }
}

static int enter_span(MD_SPANTYPE type, UNUSED void *detail, void *context)
{
    struct writer *writer = context;
    change_style(writer, type == MD_SPAN_STRONG ? STYLE_STRONG
                         : type == MD_SPAN_EM   ? STYLE_EMPHASIS
                         : type == MD_SPAN_CODE ? STYLE_CODE
                         : type == MD_SPAN_DEL  ? STYLE_DELETED
                                                : STYLE_PLAIN);
    viewer_format(writer->viewer, "%s", type == MD_SPAN_IMG ? "picture: " : "");
    return 0;
}

static int leave_span(MD_SPANTYPE type, void *detail, void *context)
{
    struct writer *writer = context;
    if (type == MD_SPAN_A || type == MD_SPAN_IMG) {
        const MD_ATTRIBUTE *address = type == MD_SPAN_A ? &((MD_SPAN_A_DETAIL *)detail)->href
                                                        : &((MD_SPAN_IMG_DETAIL *)detail)->src;
        change_style(writer, STYLE_ADDRESS);
        viewer_format(writer->viewer, " <");
        add_text(writer, address->text, address->size);
        viewer_format(writer->viewer, ">");
    }
    change_style(writer, STYLE_PLAIN);
    return 0;
}

static int on_text(MD_TEXTTYPE type, const char *text, MD_SIZE size, void *context)
{
    struct writer *writer = context;
    if (type == MD_TEXT_BR) {
        end_line(writer);
    } else {
        add_text(writer, type == MD_TEXT_SOFTBR ? " " : text, type == MD_TEXT_SOFTBR ? 1 : size);
    }
    return 0;
}

void markdown_write(struct viewer *viewer, const struct buffer *source)
{
    static const MD_PARSER parser = {
        .flags = MD_FLAG_NOHTML | MD_FLAG_TABLES | MD_FLAG_STRIKETHROUGH | MD_FLAG_TASKLISTS,
        .enter_block = enter_block,
        .leave_block = leave_block,
        .enter_span = enter_span,
        .leave_span = leave_span,
        .text = on_text,
    };
    /* Masked first, because markup can take characters out of a secret and leave the rest. */
    AUTO_BUFFER masked = {0};
    AUTO_BUFFER text = {0};
    buffer_add(&masked, source->bytes, source->size);
    viewer->descent->preview.masked += viewer_mask(viewer, &masked);
    for (size_t at = 0; at < masked.size; at++) {
        if (source->bytes[at] == STAND_IN || source->bytes[at] == '\0') {
            text_escape_into(&text, masked.bytes + at, 1, ESCAPE_ONE_LINE);
        } else {
            buffer_add(
                &text,
                masked.bytes[at] == source->bytes[at] ? masked.bytes + at : &(char){STAND_IN}, 1);
        }
    }
    md_parse(buffer_text(&text), (MD_SIZE)text.size, &parser, &(struct writer){viewer, LINE_TEXT});
}

void markdown_view(struct viewer *viewer)
{
    AUTO_BUFFER text = {0};
    if (viewer_read_text(viewer, &text)) {
        markdown_write(viewer, &text);
    }
}
