/* Pictures, pixel by pixel, and fonts, glyph by glyph. */
#include "reading.h"

#include "verifiers/formats/catalog.h"
#include "verifiers/type/picture.h"

#include <ft2build.h>
#include <gdk-pixbuf/gdk-pixbuf.h>
#include <webp/decode.h>
#include FT_FREETYPE_H

#define MOST_PIXELS 200e6

static bool take_size(struct reading *reading, int width, int height)
{
    reading_count(reading, "width", width);
    reading_count(reading, "height", height);
    return (double)width * height <= MOST_PIXELS ||
           report_gap(reading, "it has over 200 million pixels");
}

/* Decoders make the best of a picture that was cut short, so its end is looked for first. */
static bool has_end(struct reading *reading)
{
    return text_equal(reading->sample.format->media_type, "image/tiff") ||
           picture_end(reading->sample.bytes) >= 0 ||
           report_damage(reading, "it is cut short, or its blocks are broken");
}

/* The loader gives up on a picture whose size is set to nothing. */
static void on_size(GdkPixbufLoader *loader, int width, int height, struct reading *reading)
{
    if (!reading->is_unread && !take_size(reading, width, height)) {
        LOADED(gdk_pixbuf_loader_set_size)(loader, 0, 0);
    }
}

static void report_error(struct reading *reading, const char *type, const GError *error)
{
    const char *message = error ? error->message : "it has no pixels";
    /* TIFF and icons have variants that the library does not know, and takes for damage. */
    bool is_certain = error && error->code == GDK_PIXBUF_ERROR_CORRUPT_IMAGE &&
                      text_is_one_of(type, "image/png image/gif");
    if (is_certain) {
        report_damage(reading, "%s", message);
    } else {
        report_gap(reading, "%s", message);
    }
}

static void decode(struct reading *reading, const char *type, const uint8_t *bytes, size_t size)
{
    GError *error = NULL;
    GdkPixbufLoader *loader = LOADED(gdk_pixbuf_loader_new_with_mime_type)(type, &error);
    bool ok = loader;
    if (loader) {
        LOADED(g_signal_connect_data)
        (loader, "size-prepared", G_CALLBACK(on_size), reading, NULL, 0);
        ok = LOADED(gdk_pixbuf_loader_write)(loader, bytes, size, &error);
        ok = LOADED(gdk_pixbuf_loader_close)(loader, ok ? &error : NULL) && ok &&
             LOADED(gdk_pixbuf_loader_get_pixbuf)(loader);
        LOADED(g_object_unref)(loader);
    }
    if (!ok && !reading->is_unread) {
        report_error(reading, type, error);
    }
    LOADED(g_clear_error)(&error);
}

void raster_read(struct reading *reading)
{
    AUTO_MAPPING file = {0};
    if (has_end(reading) && reading_load(reading, LIBRARY_PIXBUF) && reading_map(reading, &file)) {
        decode(reading, reading->sample.format->media_type, file.bytes,
               (size_t)reading->sample.bytes.size);
    }
}

/* An icon holds several sizes. The library reads its bitmaps, but not those that are PNGs. */
void icon_read(struct reading *reading)
{
    enum {
        HEADER_SIZE = 6,
        ENTRY_SIZE = 16
    };
    AUTO_MAPPING file = {0};
    struct source icon = reading->sample.bytes;
    if (!reading_load(reading, LIBRARY_PIXBUF) || !reading_map(reading, &file)) {
        return;
    }
    int64_t count = (int64_t)little_endian(reading->sample.head + 4, 2);
    bool has_bitmap = count == 0;
    for (int64_t i = 0; i < count && !reading->is_unread; i++) {
        uint8_t entry[ENTRY_SIZE] = {0};
        source_read(icon, HEADER_SIZE + i * ENTRY_SIZE, entry, sizeof(entry));
        int64_t size = (int64_t)little_endian(entry + 8, 4);
        int64_t start = (int64_t)little_endian(entry + 12, 4);
        if (size == 0 || start + size > icon.size) {
            report_damage(reading, "it is cut short");
        } else if (source_starts_with(source_part(icon, start, size), "\x89PNG")) {
            decode(reading, "image/png", file.bytes + start, (size_t)size);
        } else {
            has_bitmap = true;
        }
    }
    if (has_bitmap && !reading->is_unread) {
        decode(reading, reading->sample.format->media_type, file.bytes, (size_t)icon.size);
    }
    json_object_del(reading->facts, "width");
    json_object_del(reading->facts, "height");
}

void webp_read(struct reading *reading)
{
    AUTO_MAPPING file = {0};
    if (!has_end(reading) || !reading_load(reading, LIBRARY_WEBP) || !reading_map(reading, &file)) {
        return;
    }
    size_t size = (size_t)reading->sample.bytes.size;
    int width = 0;
    int height = 0;
    LOADED(WebPGetInfo)(file.bytes, size, &width, &height);
    if (!take_size(reading, width, height)) {
        return;
    }
    uint8_t *pixels = LOADED(WebPDecodeRGB)(file.bytes, size, NULL, NULL);
    if (!pixels) {
        report_gap(reading, "it is damaged or animated");
    }
    LOADED(WebPFree)(pixels);
}

void font_read(struct reading *reading)
{
    AUTO_MAPPING file = {0};
    FT_Library library = NULL;
    FT_Face face = NULL;
    if (!reading_load(reading, LIBRARY_FREETYPE) || !reading_map(reading, &file)) {
        return;
    }
    FT_Error error = LOADED(FT_Init_FreeType)(&library);
    if (!error) {
        error =
            LOADED(FT_New_Memory_Face)(library, file.bytes, reading->sample.bytes.size, 0, &face);
    }
    for (unsigned glyph = 0; !error && FT_IS_SCALABLE(face) && glyph < face->num_glyphs; glyph++) {
        error = LOADED(FT_Load_Glyph)(face, glyph, FT_LOAD_NO_SCALE);
    }
    if (error || !FT_IS_SCALABLE(face)) {
        report_gap(reading, "its glyphs are damaged, or of a kind that FreeType does not read");
    }
    LOADED(FT_Done_FreeType)(library);
}
