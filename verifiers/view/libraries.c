#include "verifiers/view/libraries.h"

#include <dlfcn.h>
#include <stdio.h>
#include <sysexits.h>
#include <unistd.h>

static struct {
    const char *file;
    const char *package;
    void *handle;
} libraries[] = {
    [LIBRARY_POPPLER] = {"libpoppler-glib.so.8", "libpoppler-glib8"},
    [LIBRARY_RSVG] = {"librsvg-2.so.2", "librsvg2-2"},
    [LIBRARY_PIXBUF] = {"libgdk_pixbuf-2.0.so.0", "libgdk-pixbuf-2.0-0"},
    [LIBRARY_CAIRO] = {"libcairo.so.2", "libcairo2"},
    [LIBRARY_WEBP] = {"libwebp.so.7", "libwebp7"},
    [LIBRARY_FREETYPE] = {"libfreetype.so.6", "libfreetype6"},
};

bool library_load(enum library library)
{
    __auto_type row = &libraries[library];
    row->handle = row->handle ? row->handle : dlopen(row->file, RTLD_LAZY | RTLD_LOCAL);
    return row->handle != NULL;
}

const char *library_package(enum library library)
{
    return libraries[library].package;
}

void *library_symbol(const char *name)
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
