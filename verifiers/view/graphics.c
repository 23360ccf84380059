#include "verifiers/view/graphics.h"

#include "base/text/encode.h"

#include <math.h>

bool graphics_load(struct viewer *viewer, enum library library)
{
    const char *purpose = library == LIBRARY_POPPLER ? "a PDF's pages"
                          : library == LIBRARY_RSVG  ? "an SVG drawing"
                                                     : "this picture";
    bool is_loaded = library_load(library);
    if (!is_loaded) {
        viewer_note(viewer, "to see %s, install the package %s", purpose, library_package(library));
    }
    return is_loaded;
}

static int pixels(double length)
{
    return (int)fmin(fmax(round(length), 1), LONGEST_SIDE);
}

cairo_t *canvas_new(double width, double height, double zoom)
{
    double scale = fmin(zoom, LONGEST_SIDE / fmax(fmax(width, height), 1));
    cairo_surface_t *surface = LOADED(cairo_image_surface_create)(
        CAIRO_FORMAT_ARGB32, pixels(width * scale), pixels(height * scale));
    cairo_t *canvas = LOADED(cairo_create)(surface);
    LOADED(cairo_surface_destroy)(surface);
    LOADED(cairo_scale)(canvas, scale, scale);
    return canvas;
}

static cairo_status_t gather(void *png, const unsigned char *bytes, unsigned size)
{
    buffer_add(png, bytes, size);
    return CAIRO_STATUS_SUCCESS;
}

void canvas_end_line(struct viewer *viewer, cairo_t *canvas)
{
    AUTO_POOL pool = {0};
    AUTO_BUFFER png = {0};
    cairo_surface_t *surface = LOADED(cairo_get_target)(canvas);
    if (LOADED(cairo_surface_write_to_png_stream)(surface, gather, &png) == CAIRO_STATUS_SUCCESS) {
        viewer->line.picture = pool_format(&pool, "data:image/png;base64,%s",
                                           base64_encode(&pool, png.bytes, png.size));
    }
    LOADED(cairo_destroy)(canvas);
    viewer_end_line(viewer, LINE_PICTURE);
}
