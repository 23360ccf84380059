#include "verifiers/view/graphics.h"

#include "base/text/encode.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <sysexits.h>
#include <unistd.h>

static struct {
    const char *file;
    const char *package;
    const char *purpose;
    void *handle;
} libraries[] = {
    [LIBRARY_POPPLER] = {"libpoppler-glib.so.8", "libpoppler-glib8", "a PDF's pages"},
    [LIBRARY_RSVG] = {"librsvg-2.so.2", "librsvg2-2", "an SVG drawing"},
    [LIBRARY_PIXBUF] = {"libgdk_pixbuf-2.0.so.0", "libgdk-pixbuf-2.0-0", "this picture"},
    [LIBRARY_CAIRO] = {"libcairo.so.2", "libcairo2", "this picture"},
};

bool graphics_load(struct viewer *viewer, enum library library)
{
    __auto_type row = &libraries[library];
    row->handle = row->handle ? row->handle : dlopen(row->file, RTLD_LAZY | RTLD_LOCAL);
    if (!row->handle) {
        viewer_note(viewer, "to see %s, install the package %s", row->purpose, row->package);
    }
    return row->handle != NULL;
}

void *graphics_symbol(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        void *symbol = libraries[i].handle ? dlsym(libraries[i].handle, name) : NULL;
        if (symbol) {
            return symbol;
        }
    }
    fprintf(stderr, "a library is too old to have %s\n", name);
    _exit(EX_UNAVAILABLE);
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
