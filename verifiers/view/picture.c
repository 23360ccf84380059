/* SVG and raster pictures, drawn anew as PNG, so that only their pixels reach a browser. */
#include "base/text/text.h"
#include "verifiers/content/xml.h"
#include "verifiers/formats/catalog.h"
#include "verifiers/view/formats.h"
#include "verifiers/view/graphics.h"

#include <librsvg/rsvg.h>
#include <math.h>

#define MOST_PIXELS 400e6
#define LARGEST_SVG (256 * MIB)

/* librsvg is given no address for the drawing, and so loads nothing that it refers to. */
static cairo_t *draw_svg(struct viewer *viewer, const struct sample *file)
{
    AUTO_BUFFER text = {0};
    AUTO_TEXT_READER reader = sample_text(file);
    while (text.size < LARGEST_SVG && text_reader_next(&reader)) {
        buffer_add(&text, reader.chunk.bytes, reader.chunk.size);
    }
    viewer->descent->preview.masked += viewer_mask(viewer, &text);
    RsvgHandle *svg = LOADED(rsvg_handle_new_from_data)((uint8_t *)text.bytes, text.size, NULL);
    if (!svg) {
        return NULL;
    }
    RsvgRectangle area = {0};
    LOADED(rsvg_handle_set_dpi)(svg, 96);
    if (!LOADED(rsvg_handle_get_intrinsic_size_in_pixels)(svg, &area.width, &area.height)) {
        area = (RsvgRectangle){.width = 800, .height = 600};
    }
    cairo_t *canvas = canvas_new(area.width, area.height, fmax(1.5, 240 / fmax(area.width, 1)));
    if (!LOADED(rsvg_handle_render_document)(svg, canvas, &area, NULL)) {
        viewer_note(viewer, "not all of a drawing could be drawn");
    }
    LOADED(g_object_unref)(svg);
    return canvas;
}

/* The loader gives up on a picture whose size is set to nothing. */
static void choose_size(GdkPixbufLoader *loader, int width, int height, struct viewer *viewer)
{
    double scale = fmin(1, (double)LONGEST_SIDE / MAX(MAX(width, height), 1));
    bool fits = (double)width * height <= MOST_PIXELS;
    viewer_format(viewer, ", %d \u00d7 %d%s", width, height,
                  !fits       ? ", too large"
                  : scale < 1 ? ", scaled down"
                              : "");
    LOADED(gdk_pixbuf_loader_set_size)
    (loader, fits ? (int)ceil(width * scale) : 0, fits ? (int)ceil(height * scale) : 0);
}

/* Cairo wants native words of ARGB, with each colour multiplied by the alpha. */
static cairo_t *to_canvas(const GdkPixbuf *picture)
{
    cairo_t *canvas = canvas_new(LOADED(gdk_pixbuf_get_width)(picture),
                                 LOADED(gdk_pixbuf_get_height)(picture), 1);
    cairo_surface_t *surface = LOADED(cairo_get_target)(canvas);
    int width = LOADED(cairo_image_surface_get_width)(surface);
    int height = LOADED(cairo_image_surface_get_height)(surface);
    int channels = LOADED(gdk_pixbuf_get_n_channels)(picture);
    ptrdiff_t stride = LOADED(gdk_pixbuf_get_rowstride)(picture);
    const uint8_t *rows = LOADED(gdk_pixbuf_read_pixels)(picture);
    uint32_t *out = must_have(LOADED(cairo_image_surface_get_data)(surface));
    for (int y = 0; y < height; y++) {
        const uint8_t *in = rows + y * stride;
        for (int x = 0; x < width; x++, in += channels) {
            uint32_t alpha = channels == 4 ? in[3] : 255;
            *out++ = alpha << 24 | in[0] * alpha / 255 << 16 | in[1] * alpha / 255 << 8 |
                     in[2] * alpha / 255;
        }
    }
    LOADED(cairo_surface_mark_dirty)(surface);
    return canvas;
}

static cairo_t *draw_raster(struct viewer *viewer, struct source bytes, const char *media_type)
{
    GdkPixbufLoader *loader = LOADED(gdk_pixbuf_loader_new_with_mime_type)(media_type, NULL);
    if (!loader) {
        return NULL;
    }
    LOADED(g_signal_connect_data)
    (loader, "size-prepared", G_CALLBACK(choose_size), viewer, NULL, 0);
    uint8_t chunk[64 * KIB];
    bool ok = true;
    for (int64_t at = 0; ok && at < bytes.size; at += (int64_t)sizeof(chunk)) {
        size_t size = source_read(bytes, at, chunk, sizeof(chunk));
        ok = LOADED(gdk_pixbuf_loader_write)(loader, chunk, size, NULL);
    }
    ok = LOADED(gdk_pixbuf_loader_close)(loader, NULL) && ok;
    const GdkPixbuf *picture = ok ? LOADED(gdk_pixbuf_loader_get_pixbuf)(loader) : NULL;
    cairo_t *canvas = picture ? to_canvas(picture) : NULL;
    LOADED(g_object_unref)(loader);
    return canvas;
}

static cairo_t *draw(struct viewer *viewer, struct source bytes)
{
    AUTO_BUFFER head = {0};
    struct sample file = {bytes, .name = ""};
    sample_begin(&file, &head);
    const char *type = file.format ? file.format->media_type : NULL;
    if (type && text_is_one_of(type, RASTER_TYPES)) {
        bool has_libraries =
            graphics_load(viewer, LIBRARY_PIXBUF) && graphics_load(viewer, LIBRARY_CAIRO);
        return has_libraries ? draw_raster(viewer, bytes, type) : NULL;
    }
    return xml_could_be(&file) && graphics_load(viewer, LIBRARY_RSVG) ? draw_svg(viewer, &file)
                                                                      : NULL;
}

void picture_write(struct viewer *viewer, struct source bytes, const char *caption)
{
    viewer_format(viewer, "%s", caption);
    bool is_wanted = viewer_wants_picture(viewer);
    cairo_t *canvas = is_wanted ? draw(viewer, bytes) : NULL;
    if (canvas) {
        canvas_end_line(viewer, canvas);
    } else {
        viewer_format(viewer, "%s", is_wanted ? ": it cannot be drawn" : "");
        viewer_end_line(viewer, LINE_PICTURE);
    }
}

void picture_view(struct viewer *viewer)
{
    const struct known_format *format = viewer->file.format;
    picture_write(viewer, viewer->file.bytes,
                  format && format->media_type ? format->media_type : "image/svg+xml");
}
