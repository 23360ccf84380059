/* PDF objects, parsed as forgivingly as viewers parse them (ISO 32000-1, 7.2 and 7.3). */
#pragma once

#include "base/data/list.h"
#include "verifiers/content/byte_cursor.h"

enum pdf_type {
    PDF_NULL, /* also anything missing */
    PDF_KEYWORD,
    PDF_NUMBER,
    PDF_REFERENCE,
    PDF_NAME,
    PDF_STRING,
    PDF_ARRAY,
    PDF_DICTIONARY,
};

struct pdf_value {
    enum pdf_type type;
    int64_t number;   /* a number's whole part, or the object that is referred to */
    const char *text; /* a keyword, name or string, with escapes undone and a NUL after it */
    size_t size;
    LIST_OF(struct pdf_value); /* an array's items, or a dictionary's names and values in turn */
};

/* Parses the object at the cursor. False if it is too large or deep; `out` then has part of it. */
bool pdf_parse(struct pool *pool, struct byte_cursor *cursor, struct pdf_value *out);
/* Steps over white space and comments. */
void pdf_skip_space(struct byte_cursor *cursor);
bool pdf_is_space(int byte);

/* The last value under `key`. Never NULL: anything missing is PDF_NULL. */
const struct pdf_value *pdf_get(const struct pdf_value *dictionary, const char *key);
/* Whether this is a name, and one of the space-separated `names`. */
bool pdf_is_name(const struct pdf_value *value, const char *names);
int64_t pdf_number_or(const struct pdf_value *value, int64_t otherwise);
