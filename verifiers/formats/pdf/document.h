/* The objects of every revision of a PDF, those in object streams included, decrypted. */
#pragma once

#include "verifiers/formats/pdf/index.h"

struct pdf_document {
    struct pool pool;
    struct byte_cursor file;
    struct pdf_index entries; /* the file's own in order of offset, then those of object streams */
    struct pdf_index by_number;
    struct pdf_crypt crypt;
    struct buffer open_stream; /* the object stream that was decoded last */
    int64_t open_stream_offset;
    int64_t work_left;  /* in bytes parsed or decoded: objects may overlap, and streams be bombs */
    const char *unread; /* why something could not be read, or NULL */
};

struct pdf_object {
    struct pdf_entry entry;
    struct pdf_value value;
    int64_t end; /* of the value */
};

#define AUTO_PDF_DOCUMENT CLEANUP(pdf_document_free) struct pdf_document

/* Whatever cannot be read, here or below, is left out and recorded in `unread`. */
void pdf_document_open(struct pdf_document *document, struct source bytes);
void pdf_document_free(struct pdf_document *document);
void pdf_document_note_unread(struct pdf_document *document, const char *reason);

struct pdf_object pdf_document_load(struct pdf_document *document, struct pool *pool,
                                    struct pdf_entry entry);
/* The newest object that a reference leads to, if that lies in the file itself. Or else `value`. */
const struct pdf_value *pdf_document_resolve(struct pdf_document *document, struct pool *pool,
                                             const struct pdf_value *value);
/* Replaces `out` with the decoded stream of `object`, if it has one. False unless that is whole. */
bool pdf_document_read_stream(struct pdf_document *document, const struct pdf_object *object,
                              struct buffer *out);
/* The raw deflate data of a stream that needs no other decoding; or nothing. */
struct source pdf_document_find_deflated(struct pdf_document *document,
                                         const struct pdf_object *object);
/* Puts one of the object's strings, decrypted, into the empty `out`. */
void pdf_document_read_string(const struct pdf_document *document, const struct pdf_object *object,
                              const struct pdf_value *string, struct buffer *out);
