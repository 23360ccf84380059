/* A PDF's pages, as pictures and as text. What the text masks is blacked out in the picture. */
#include "verifiers/view/formats.h"
#include "verifiers/view/graphics.h"

#include <poppler.h>
#include <string.h>

/* A key can run over several pages, so each page is searched along with its neighbours. */
enum {
    NEIGHBOURS = 3
};

struct pdf {
    struct viewer *viewer;
    PopplerDocument *document;
    int page_count;
    const char **texts; /* of the pages that were needed so far */
};

static const char *text_of(struct pdf *pdf, int index)
{
    if (!pdf->texts[index]) {
        PopplerPage *page = LOADED(poppler_document_get_page)(pdf->document, index);
        char *text = page ? LOADED(poppler_page_get_text)(page) : NULL;
        pdf->texts[index] = pool_text(pdf->viewer->descent->pool, text ? text : "");
        LOADED(g_free)(text);
        if (page) {
            LOADED(g_object_unref)(page);
        }
    }
    return pdf->texts[index];
}

/* Gives the page's text, masked, and returns how many secrets it and its neighbours hold. */
static int64_t mask_page(struct pdf *pdf, int index, struct buffer *out)
{
    size_t start = 0;
    for (int i = MAX(index - NEIGHBOURS, 0); i <= index + NEIGHBOURS && i < pdf->page_count; i++) {
        start = i == index ? out->size : start;
        buffer_format(out, "%s\n", text_of(pdf, i));
    }
    int64_t count = viewer_mask(pdf->viewer, out);
    buffer_drop_front(out, start);
    buffer_truncate(out, strlen(text_of(pdf, index)));
    return count;
}

/* The box is that of the font which the page names. One that stands in for it can be larger. */
static void cover(cairo_t *canvas, const PopplerRectangle *box)
{
    double width = ABS(box->x2 - box->x1);
    double height = ABS(box->y2 - box->y1);
    double margin = MAX(width, height) / 3;
    double left = MIN(box->x1, box->x2) - margin;
    double top = MIN(box->y1, box->y2) - margin;
    LOADED(cairo_rectangle)(canvas, left, top, width + 2 * margin, height + 2 * margin);
    LOADED(cairo_fill)(canvas);
}

/* Poppler gives a box for each character of the text. False if the two do not match up. */
static bool black_out(cairo_t *canvas, PopplerPage *page, const char *text, const char *masked)
{
    PopplerRectangle *boxes = NULL;
    unsigned count = 0;
    unsigned index = 0;
    LOADED(poppler_page_get_text_layout)(page, &boxes, &count);
    LOADED(cairo_set_source_rgb)(canvas, 0, 0, 0);
    for (size_t at = 0; text[at]; at++) {
        index += (text[at] & 0xc0) != 0x80;
        if (text[at] != masked[at] && index > 0 && index <= count) {
            cover(canvas, &boxes[index - 1]);
        }
    }
    LOADED(g_free)(boxes);
    return index == count;
}

static void write_picture(struct viewer *viewer, PopplerPage *page, const char *text,
                          const char *masked)
{
    double width = 0;
    double height = 0;
    LOADED(poppler_page_get_size)(page, &width, &height);
    cairo_t *canvas = canvas_new(width, height, LONGEST_SIDE);
    LOADED(cairo_set_source_rgb)(canvas, 1, 1, 1);
    LOADED(cairo_paint)(canvas);
    LOADED(cairo_save)(canvas);
    LOADED(poppler_page_render)(page, canvas);
    LOADED(cairo_restore)(canvas);
    if (strcmp(text, masked) == 0 || black_out(canvas, page, text, masked)) {
        canvas_end_line(viewer, canvas);
        return;
    }
    LOADED(cairo_destroy)(canvas);
    viewer_format(viewer, "not drawn, because a secret on this page cannot be blacked out");
    viewer_end_line(viewer, LINE_PICTURE);
}

static void write_page(struct pdf *pdf, int index)
{
    struct viewer *viewer = pdf->viewer;
    PopplerPage *page = LOADED(poppler_document_get_page)(pdf->document, index);
    if (!page) {
        viewer_note(viewer, "page %d is damaged", index + 1);
        return;
    }
    AUTO_BUFFER masked = {0};
    int64_t secrets = mask_page(pdf, index, &masked);
    const char *text = text_of(pdf, index);
    if (strcmp(text, buffer_text(&masked)) != 0) {
        viewer->descent->preview.masked = MAX(viewer->descent->preview.masked, secrets);
    }
    /* The picture has the first line's number, so that lines count alike with and without it. */
    if (viewer_wants_picture(viewer)) {
        write_picture(viewer, page, text, buffer_text(&masked));
        viewer->line.number = 1;
    }
    viewer_lines(viewer, LINE_OUTPUT, masked.bytes, masked.size);
    LOADED(g_object_unref)(page);
}

void pdf_view(struct viewer *viewer)
{
    AUTO_MAPPING file = {0};
    struct pool *pool = viewer->descent->pool;
    if (!graphics_load(viewer, LIBRARY_POPPLER) || !viewer_map_file(viewer, &file)) {
        return;
    }
    GBytes *bytes = LOADED(g_bytes_new_static)(file.bytes, (size_t)viewer->file.bytes.size);
    struct pdf pdf = {viewer, LOADED(poppler_document_new_from_bytes)(bytes, NULL, NULL)};
    if (pdf.document) {
        pdf.page_count = LOADED(poppler_document_get_n_pages)(pdf.document);
        pdf.texts = pool_array(pool, (size_t)pdf.page_count, sizeof(*pdf.texts));
        for (int i = 0; i < pdf.page_count; i++) {
            if (viewer_section(viewer, pool_format(pool, "Page %d", i + 1))) {
                write_page(&pdf, i);
            }
        }
        LOADED(g_object_unref)(pdf.document);
    } else {
        viewer_note(viewer, "its pages are damaged or need a password");
    }
    LOADED(g_bytes_unref)(bytes);
}
