/*
 * Where the objects of a PDF are. Viewers differ on which cross-reference table to believe, and
 * rebuild those they dislike, so none is read: every object header counts, wherever it stands.
 */
#pragma once

#include "verifiers/formats/pdf/crypt.h"

struct pdf_entry {
    struct pdf_object_id id;
    int64_t offset;        /* of its value, in the file or in its object stream */
    int64_t stream_offset; /* of the value of the object stream that holds it, or 0 */
};

struct pdf_index {
    LIST_OF(struct pdf_entry);
};

/* Lists the file's objects and trailers in order of offset. False if there are too many. */
bool pdf_index_scan(struct pool *pool, struct source bytes, struct pdf_index *index);
/* False if the index is full. */
bool pdf_index_add(struct pool *pool, struct pdf_index *index, struct pdf_entry entry);
/* A copy in order of number and then of age, for pdf_index_find. */
struct pdf_index pdf_index_by_number(struct pool *pool, const struct pdf_index *index);
/* The entries with this number, oldest first: a view into `by_number`. */
struct pdf_index pdf_index_find(const struct pdf_index *by_number, int64_t number);
