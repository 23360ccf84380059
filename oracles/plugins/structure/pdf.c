/* A PDF: its end is there, its streams decode, and Poppler finds each of its pages. */
#include "reading.h"

#include "verifiers/formats/pdf/document.h"

#include <poppler.h>

/* Readers look for the mark in the last kilobyte. */
static bool has_end(struct source bytes)
{
    return source_find(bytes, MAX(bytes.size - KIB, 0), "%%EOF") < bytes.size;
}

static bool stream_decodes(struct reading *reading, struct pdf_document *document,
                           const struct pdf_object *object)
{
    AUTO_BUFFER content = {0};
    struct source deflated = pdf_document_find_deflated(document, object);
    if (deflated.size == 0) {
        return pdf_is_name(pdf_get(&object->value, "Subtype"), "Image") ||
               pdf_document_read_stream(document, object, &content);
    }
    /* With zlib's two bytes in front, so that its checksum counts. */
    deflated.start -= 2;
    deflated.size += 2;
    struct sink sink = reading->sink;
    sink.is_dropping = true;
    return decode_zlib_or_gzip(deflated, &(int64_t){0}, &sink) == DECODED_WHOLE;
}

/* Viewers forgive much, so a stream that does not decode is no proof of damage. */
static bool streams_decode(struct reading *reading, struct source bytes)
{
    AUTO_PDF_DOCUMENT document;
    pdf_document_open(&document, bytes);
    LIST_EACH(entry, &document.entries) {
        AUTO_POOL pool = {0};
        struct pdf_object object = pdf_document_load(&document, &pool, *entry);
        if (!document.unread && !stream_decodes(reading, &document, &object)) {
            return report_gap(reading, "its object %lld is damaged, or has an unknown filter",
                              (long long)entry->id.number);
        }
    }
    return !document.unread || report_gap(reading, "%s", document.unread);
}

static void read_pages(struct reading *reading, PopplerDocument *document)
{
    int count = LOADED(poppler_document_get_n_pages)(document);
    reading_count(reading, "pages", count);
    for (int i = 0; i < MAX(count, 1); i++) {
        PopplerPage *page = count > 0 ? LOADED(poppler_document_get_page)(document, i) : NULL;
        if (!page) {
            report_damage(reading, "its page %d is missing", i + 1);
            return;
        }
        LOADED(g_object_unref)(page);
    }
}

void pdf_read(struct reading *reading)
{
    AUTO_MAPPING file = {0};
    size_t size = (size_t)reading->sample.bytes.size;
    if (!has_end(reading->sample.bytes)) {
        report_damage(reading, "it does not end with %%%%EOF, so it may be cut short");
        return;
    }
    if (!reading_map(reading, &file) ||
        !streams_decode(reading, source_in_memory(file.bytes, size)) ||
        !reading_load(reading, LIBRARY_POPPLER)) {
        return;
    }
    GBytes *bytes = LOADED(g_bytes_new_static)(file.bytes, size);
    PopplerDocument *document = LOADED(poppler_document_new_from_bytes)(bytes, NULL, NULL);
    if (document) {
        read_pages(reading, document);
        LOADED(g_object_unref)(document);
    } else {
        report_gap(reading, "its pages are damaged or need a password");
    }
    LOADED(g_bytes_unref)(bytes);
}
