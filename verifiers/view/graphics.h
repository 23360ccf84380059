/* The libraries that draw. They bring fifty others with them, so each is loaded when it is needed.
 */
#pragma once

#include "verifiers/view/viewer.h"

#include <cairo.h>

enum library {
    LIBRARY_POPPLER,
    LIBRARY_RSVG,
    LIBRARY_PIXBUF,
    LIBRARY_CAIRO,
};

/* If it is missing, a note says which package to install. */
bool graphics_load(struct viewer *viewer, enum library library);

/* A function of a library that was loaded, with the type that its header gives it. */
#define LOADED(function) (__extension__(__typeof__(function) *) graphics_symbol(#function))
void *graphics_symbol(const char *name) __attribute__((returns_nonnull));

enum {
    LONGEST_SIDE = 1600 /* in pixels */
};

/* A clear canvas for a drawing of this size, enlarged by `zoom` as far as LONGEST_SIDE allows. */
cairo_t *canvas_new(double width, double height, double zoom);
/* Frees the canvas, and ends the line with what was drawn as its picture. */
void canvas_end_line(struct viewer *viewer, cairo_t *canvas);
