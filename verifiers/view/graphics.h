/* Drawing for a view. */
#pragma once

#include "verifiers/view/libraries.h"
#include "verifiers/view/viewer.h"

#include <cairo.h>

/* If it is missing, a note says which package to install. */
bool graphics_load(struct viewer *viewer, enum library library);

enum {
    LONGEST_SIDE = 1600 /* in pixels */
};

/* A clear canvas for a drawing of this size, enlarged by `zoom` as far as LONGEST_SIDE allows. */
cairo_t *canvas_new(double width, double height, double zoom);
/* Frees the canvas, and ends the line with what was drawn as its picture. */
void canvas_end_line(struct viewer *viewer, cairo_t *canvas);
