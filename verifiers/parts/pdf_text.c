#include "verifiers/parts/pdf_text.h"

#include <dlfcn.h>
#include <string.h>

/* Poppler brings fifty libraries with it, so only a run that meets a PDF loads it. */
#define POPPLER "libpoppler-glib.so.8"

struct poppler {
    void *(*g_bytes_new_static)(const void *bytes, size_t size);
    void (*g_bytes_unref)(void *bytes);
    void (*g_object_unref)(void *object);
    void (*g_free)(void *memory);
    void *(*poppler_document_new_from_bytes)(void *bytes, const char *password, void **error);
    int (*poppler_document_get_n_pages)(void *document);
    void *(*poppler_document_get_page)(void *document, int index);
    char *(*poppler_page_get_text)(void *page);
};

#define BIND(function) (*(void **)&out->function = dlsym(library, #function))

static bool load(struct poppler *out)
{
    void *library = dlopen(POPPLER, RTLD_LAZY | RTLD_LOCAL);
    return library && BIND(g_bytes_new_static) && BIND(g_bytes_unref) && BIND(g_object_unref) &&
           BIND(g_free) && BIND(poppler_document_new_from_bytes) &&
           BIND(poppler_document_get_n_pages) && BIND(poppler_document_get_page) &&
           BIND(poppler_page_get_text);
}

static bool write_pages(struct parts *parts, const struct poppler *lib, void *document)
{
    int count = lib->poppler_document_get_n_pages(document);
    for (int i = 0; i < count && parts_can_go_on(parts); i++) {
        void *page = lib->poppler_document_get_page(document, i);
        if (!page) {
            return false;
        }
        char *text = lib->poppler_page_get_text(page);
        part_write(parts, text, text ? strlen(text) : 0);
        part_write(parts, "\n", 1);
        lib->g_free(text);
        lib->g_object_unref(page);
    }
    return true;
}

void pdf_text_write(struct parts *parts)
{
    struct poppler lib;
    if (!load(&lib)) {
        parts_report_gap(parts, "the text of pages needs " POPPLER ", which is not installed");
        return;
    }
    void *bytes = lib.g_bytes_new_static(parts->bytes, parts->size);
    void *document = lib.poppler_document_new_from_bytes(bytes, NULL, NULL);
    if (!document || !write_pages(parts, &lib, document)) {
        parts_report_gap(parts, "its pages are damaged or need a password");
    }
    if (document) {
        lib.g_object_unref(document);
    }
    lib.g_bytes_unref(bytes);
}
