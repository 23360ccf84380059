/* The libraries that draw. They bring fifty others, so each is loaded when it is needed. */
#pragma once

#include "base/macros.h"

enum library {
    LIBRARY_POPPLER,
    LIBRARY_RSVG,
    LIBRARY_PIXBUF,
    LIBRARY_CAIRO,
    LIBRARY_WEBP,
    LIBRARY_FREETYPE,
};

bool library_load(enum library library);
/* Debian's name for it. */
const char *library_package(enum library library);

/* A function of a library that was loaded, with the type that its header gives it. */
#define LOADED(function) (__extension__(__typeof__(function) *) library_symbol(#function))
void *library_symbol(const char *name) __attribute__((returns_nonnull));
