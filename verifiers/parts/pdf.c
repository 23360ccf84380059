/* A PDF's attachments, its other streams but for pictures, its strings and its pages' text. */
#include "base/data/map.h"
#include "base/text/path.h"
#include "verifiers/formats/pdf/document.h"
#include "verifiers/parts/decoders.h"
#include "verifiers/parts/pdf_text.h"

#include <string.h>

enum {
    SHORTEST_STRING = 20 /* that could hold a token */
};

struct reading {
    struct parts *parts;
    struct pdf_document *document;
    struct map attachments; /* from an object's number to the file's name, which may be "" */
};

/* Keeps ASCII alone, which reads UTF-16 too. */
static const char *name_in(struct reading *reading, const struct pdf_object *object,
                           const struct pdf_value *specification)
{
    const struct pdf_value *name = pdf_get(specification, "UF");
    AUTO_BUFFER text = {0};
    pdf_document_read_string(reading->document, object,
                             name->type == PDF_STRING ? name : pdf_get(specification, "F"), &text);
    char *ascii = pool_array(&reading->document->pool, text.size + 1, 1);
    for (size_t from = 0, to = 0; from < text.size; from++) {
        ascii[to] = text.bytes[from];
        to += text.bytes[from] >= ' ' && text.bytes[from] <= '~';
        ascii[to] = '\0';
    }
    return path_base(ascii);
}

static void note_attachments(struct reading *reading, const struct pdf_object *object,
                             const struct pdf_value *specification)
{
    struct pool *pool = &reading->document->pool;
    AUTO_POOL scratch = {0};
    const struct pdf_value *files =
        pdf_document_resolve(reading->document, &scratch, pdf_get(specification, "EF"));
    const char *name = files->count > 0 ? name_in(reading, object, specification) : NULL;
    LIST_EACH(file, files) {
        if (file->type == PDF_REFERENCE) {
            map_put_bytes(pool, &reading->attachments,
                          pool_bytes(pool, &file->number, sizeof(file->number)),
                          sizeof(file->number), name);
        }
    }
}

/* Forms, comments and properties are strings, which may be in hex, encrypted or compressed. */
static void survey(struct reading *reading, const struct pdf_object *object,
                   const struct pdf_value *value)
{
    if (value->type == PDF_STRING && value->size >= SHORTEST_STRING) {
        AUTO_BUFFER text = {0};
        pdf_document_read_string(reading->document, object, value, &text);
        buffer_add_char(&text, '\n');
        part_write(reading->parts, text.bytes, text.size);
    }
    note_attachments(reading, object, value);
    LIST_EACH(item, value) {
        survey(reading, object, item);
    }
}

/* Returns whether all of it was decoded. */
static bool write_stream(struct reading *reading, const struct pdf_object *object)
{
    struct pdf_document *document = reading->document;
    struct source deflated = pdf_document_find_deflated(document, object);
    if (deflated.size > 0) {
        /* These may be larger than memory should be. */
        return decode_deflate(deflated, &(int64_t){0}, &reading->parts->sink) == DECODED_WHOLE;
    }
    AUTO_BUFFER content = {0};
    bool is_whole = pdf_document_read_stream(document, object, &content);
    part_write(reading->parts, content.bytes, content.size);
    return is_whole;
}

static void write_object(struct reading *reading, const struct pdf_object *object)
{
    struct parts *parts = reading->parts;
    int64_t number = object->entry.id.number;
    const char *name = map_get_bytes(&reading->attachments, &number, sizeof(number));
    if (!name && pdf_is_name(pdf_get(&object->value, "Subtype"), "Image")) {
        return;
    }
    bool is_whole = write_stream(reading, object);
    if (name && name[0]) {
        part_end_attachment(parts, name);
    } else {
        part_end(parts, MEMBER_PART, "object %lld", (long long)number);
    }
    if (!is_whole && name && parts_can_go_on(parts)) {
        collector_add(&parts->listing->findings, RULE_ARCHIVE_UNSUPPORTED, name[0] ? name : NULL,
                      "an attachment is damaged, too large, or has an unknown filter");
    } else if (!is_whole) {
        parts_report_gap(parts, "a stream is damaged, too large, or has an unknown filter");
    }
}

static void write_strings(struct reading *reading, const struct pdf_object *object)
{
    survey(reading, object, &object->value);
}

static void for_each_object(struct reading *reading,
                            void (*act)(struct reading *, const struct pdf_object *))
{
    LIST_EACH(entry, &reading->document->entries) {
        AUTO_POOL pool = {0};
        if (parts_can_go_on(reading->parts)) {
            struct pdf_object object = pdf_document_load(reading->document, &pool, *entry);
            act(reading, &object);
        }
    }
}

void pdf_decode(struct parts *parts)
{
    AUTO_PDF_DOCUMENT document;
    pdf_document_open(&document, source_in_memory(parts->bytes, parts->size));
    struct reading reading = {parts, &document};
    for_each_object(&reading, write_strings);
    part_end_values(parts);
    for_each_object(&reading, write_object);
    if (document.unread) {
        parts_report_gap(parts, document.unread);
    }
    parts->listing->was_decrypted = !document.unread && document.crypt.key_size > 0;
    /* Poppler has no budget, so it sees the file only after its streams have passed ours. */
    if (parts_can_go_on(parts) && !parts->sink.only_measures) {
        pdf_text_write(parts);
        part_end(parts, MEMBER_PART, "text");
    }
}
