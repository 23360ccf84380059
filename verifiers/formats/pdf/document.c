#include "verifiers/formats/pdf/document.h"

#include "verifiers/formats/pdf/filter.h"

#define BASE_WORK (128 * MIB)

enum {
    WORK_PER_BYTE = 64,
    WORK_PER_OBJECT = 64,
};

static const struct pdf_value nothing = {PDF_NULL};

void pdf_document_note_unread(struct pdf_document *document, const char *reason)
{
    if (!document->unread) {
        document->unread = reason;
    }
}

/* Takes from the work that is left. False once it has run out. */
static bool charge(struct pdf_document *document, int64_t bytes)
{
    document->work_left -= bytes;
    if (document->work_left < 0) {
        pdf_document_note_unread(document, "it expands or overlaps too much");
    }
    return document->work_left >= 0;
}

static struct pdf_object parse_entry(struct pdf_document *document, struct pool *pool,
                                     struct byte_cursor *cursor, struct pdf_entry entry)
{
    struct pdf_object object = {.entry = entry};
    if (!charge(document, WORK_PER_OBJECT)) {
        return object;
    }
    cursor->offset = entry.offset;
    if (!pdf_parse(pool, cursor, &object.value)) {
        pdf_document_note_unread(document, "an object is too large or too deeply nested");
    }
    pdf_skip_space(cursor);
    object.end = cursor->offset;
    charge(document, object.end - entry.offset);
    return object;
}

/* What describes a stream or the encryption must be in the file itself. The newest counts. */
const struct pdf_value *pdf_document_resolve(struct pdf_document *document, struct pool *pool,
                                             const struct pdf_value *value)
{
    if (value->type != PDF_REFERENCE) {
        return value;
    }
    struct pdf_index found = pdf_index_find(&document->by_number, value->number);
    if (found.count == 0 || LIST_LAST(&found)->stream_offset > 0) {
        return value;
    }
    struct pdf_value *resolved = POOL_NEW(pool, struct pdf_value);
    *resolved = parse_entry(document, pool, &document->file, *LIST_LAST(&found)).value;
    return resolved;
}

/* Filters, their parameters and the document's ID are each an array, or one thing alone. */
static const struct pdf_value *item_at(const struct pdf_value *value, size_t index)
{
    if (value->type != PDF_ARRAY) {
        return index == 0 ? value : &nothing;
    }
    return index < value->count ? &value->items[index] : &nothing;
}

/* Like a viewer, this believes /Length only if the end of the stream is found there. */
static struct source find_stream(struct pdf_document *document, const struct pdf_object *object)
{
    AUTO_POOL pool = {0};
    struct byte_cursor *file = &document->file;
    int64_t length =
        pdf_number_or(pdf_document_resolve(document, &pool, pdf_get(&object->value, "Length")), -1);
    file->offset = object->end;
    if (object->entry.stream_offset > 0 || !byte_cursor_take(file, "stream")) {
        return source_part(file->source, 0, 0);
    }
    while (byte_cursor_peek(file) == ' ') {
        file->offset++;
    }
    byte_cursor_take(file, "\r");
    byte_cursor_take(file, "\n");
    int64_t start = file->offset;
    file->offset += source_part(file->source, start, length).size;
    pdf_skip_space(file);
    charge(document, file->offset - object->end);
    if (length < 0 || !byte_cursor_take(file, "endstream")) {
        length = source_find(file->source, start, "endstream") - start;
    }
    return source_part(file->source, start, length);
}

static bool apply_filters(struct pdf_document *document, const struct pdf_value *dictionary,
                          struct buffer *data)
{
    AUTO_POOL pool = {0};
    const struct pdf_value *names =
        pdf_document_resolve(document, &pool, pdf_get(dictionary, "Filter"));
    const struct pdf_value *parameters =
        pdf_document_resolve(document, &pool, pdf_get(dictionary, "DecodeParms"));
    bool is_whole = true;
    for (size_t i = 0; is_whole && item_at(names, i)->type != PDF_NULL; i++) {
        AUTO_POOL step = {0};
        is_whole =
            pdf_filter_apply(pdf_document_resolve(document, &step, item_at(names, i)),
                             pdf_document_resolve(document, &step, item_at(parameters, i)), data);
        is_whole &= charge(document, (int64_t)data->size);
    }
    return is_whole;
}

bool pdf_document_read_stream(struct pdf_document *document, const struct pdf_object *object,
                              struct buffer *out)
{
    buffer_truncate(out, 0);
    struct source stream = find_stream(document, object);
    if (stream.size == 0 || !charge(document, stream.size)) {
        return stream.size == 0;
    }
    source_append(stream, 0, PDF_MAX_STREAM_SIZE, out);
    /* Readers need the cross-reference table before they can decrypt anything. */
    if (!pdf_is_name(pdf_get(&object->value, "Type"), "XRef") ||
        pdf_get(&object->value, "First")->type != PDF_NULL) {
        pdf_crypt_decrypt(&document->crypt, document->crypt.streams, object->entry.id, out);
    }
    if (!apply_filters(document, &object->value, out) || stream.size > PDF_MAX_STREAM_SIZE) {
        pdf_document_note_unread(document,
                                 "a stream is damaged, too large, or has an unknown filter");
        return false;
    }
    return true;
}

struct source pdf_document_find_deflated(struct pdf_document *document,
                                         const struct pdf_object *object)
{
    enum {
        ZLIB_HEADER_SIZE = 2
    };
    const struct pdf_value *filters = pdf_get(&object->value, "Filter");
    bool is_only_deflated = pdf_is_name(item_at(filters, 0), "FlateDecode Fl") &&
                            item_at(filters, 1)->type == PDF_NULL &&
                            pdf_get(&object->value, "DecodeParms")->type == PDF_NULL &&
                            document->crypt.streams == PDF_CIPHER_NONE;
    struct source stream = is_only_deflated ? find_stream(document, object) : (struct source){0};
    return source_part(stream, ZLIB_HEADER_SIZE, charge(document, stream.size) ? INT64_MAX : 0);
}

void pdf_document_read_string(const struct pdf_document *document, const struct pdf_object *object,
                              const struct pdf_value *string, struct buffer *out)
{
    buffer_add(out, string->text, string->size);
    /* An object stream was decrypted as a whole. */
    if (object->entry.stream_offset == 0) {
        pdf_crypt_decrypt(&document->crypt, document->crypt.strings, object->entry.id, out);
    }
}

static struct byte_cursor open_stream_cursor(const struct pdf_document *document)
{
    const struct buffer *stream = &document->open_stream;
    return (struct byte_cursor){source_in_memory(buffer_text(stream), stream->size)};
}

static void reopen_stream(struct pdf_document *document, int64_t offset)
{
    /* The entries of the file itself come first, in order of offset. */
    size_t low = 0;
    for (size_t high = document->entries.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const struct pdf_entry *entry = &document->entries.items[middle];
        if (entry->stream_offset == 0 && entry->offset < offset) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    AUTO_POOL pool = {0};
    struct pdf_object stream =
        parse_entry(document, &pool, &document->file, document->entries.items[low]);
    pdf_document_read_stream(document, &stream, &document->open_stream);
    document->open_stream_offset = offset;
}

struct pdf_object pdf_document_load(struct pdf_document *document, struct pool *pool,
                                    struct pdf_entry entry)
{
    if (entry.stream_offset == 0) {
        return parse_entry(document, pool, &document->file, entry);
    }
    if (entry.stream_offset != document->open_stream_offset) {
        reopen_stream(document, entry.stream_offset);
    }
    struct byte_cursor cursor = open_stream_cursor(document);
    return parse_entry(document, pool, &cursor, entry);
}

static int64_t next_number(struct byte_cursor *cursor)
{
    AUTO_POOL pool = {0};
    struct pdf_value value;
    pdf_parse(&pool, cursor, &value);
    return pdf_number_or(&value, -1);
}

static void index_object_stream(struct pdf_document *document, struct pdf_entry entry)
{
    AUTO_POOL pool = {0};
    struct pdf_object stream = pdf_document_load(document, &pool, entry);
    int64_t count =
        pdf_number_or(pdf_document_resolve(document, &pool, pdf_get(&stream.value, "N")), -1);
    int64_t first =
        pdf_number_or(pdf_document_resolve(document, &pool, pdf_get(&stream.value, "First")), -1);
    reopen_stream(document, entry.offset);
    struct byte_cursor cursor = open_stream_cursor(document);
    bool is_sound = count >= 0 && first >= 0;
    for (int64_t i = 0; is_sound && i < count; i++) {
        int64_t number = next_number(&cursor);
        int64_t offset = next_number(&cursor);
        is_sound = number >= 0 && offset >= 0 && offset <= cursor.source.size - first &&
                   pdf_index_add(&document->pool, &document->entries,
                                 (struct pdf_entry){{number}, first + offset, entry.offset});
    }
    if (!is_sound) {
        pdf_document_note_unread(document, "an object stream is damaged or holds too many objects");
    }
}

static bool open_encryption(struct pdf_document *document, const struct pdf_value *trailer)
{
    AUTO_POOL pool = {0};
    const struct pdf_value *id =
        item_at(pdf_document_resolve(document, &pool, pdf_get(trailer, "ID")), 0);
    return pdf_crypt_open(pdf_document_resolve(document, &pool, pdf_get(trailer, "Encrypt")), id,
                          &document->crypt);
}

/* Sets up decryption and lists the object streams, which viewers know by their keys alone. */
static struct pdf_index survey(struct pdf_document *document, struct pool *streams_pool)
{
    struct pdf_index streams = {0};
    bool is_encrypted = false;
    LIST_EACH(entry, &document->entries) {
        AUTO_POOL pool = {0};
        struct pdf_object object = pdf_document_load(document, &pool, *entry);
        if (pdf_get(&object.value, "First")->type != PDF_NULL &&
            pdf_get(&object.value, "N")->type != PDF_NULL &&
            byte_cursor_take(&document->file, "stream")) {
            LIST_ADD(streams_pool, &streams, *entry);
        }
        if (!is_encrypted && pdf_get(&object.value, "Encrypt")->type > PDF_KEYWORD) {
            is_encrypted = true;
            if (!open_encryption(document, &object.value)) {
                pdf_document_note_unread(document, "it needs a password");
            }
        }
    }
    return streams;
}

void pdf_document_open(struct pdf_document *document, struct source bytes)
{
    *document = (struct pdf_document){.file.source = bytes,
                                      .work_left = BASE_WORK + WORK_PER_BYTE * bytes.size};
    if (!pdf_index_scan(&document->pool, bytes, &document->entries)) {
        pdf_document_note_unread(document, "it holds too many objects");
    }
    AUTO_POOL scratch = {0};
    document->by_number = pdf_index_by_number(&scratch, &document->entries);
    struct pdf_index streams = survey(document, &scratch);
    LIST_EACH(stream, &streams) {
        index_object_stream(document, *stream);
    }
    pool_free(&scratch);
    document->by_number = pdf_index_by_number(&document->pool, &document->entries);
}

void pdf_document_free(struct pdf_document *document)
{
    buffer_free(&document->open_stream);
    pool_free(&document->pool);
}
