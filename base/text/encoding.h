/* Turning bytes into UTF-8. iconv converts, and encodings go by its names, in lower case. */
#pragma once

#include "base/data/buffer.h"

#include <iconv.h>

/* The encoding that a byte order mark names, or NULL. */
const char *encoding_of_mark(const void *head, size_t size);
/* The encoding of JSON or YAML, which their specifications derive from the first four bytes. */
const char *encoding_of_document(const void *head, size_t size);

struct decoder {
    /*
     * NULL to stop at bytes that are not in the encoding. Otherwise UTF-8 passes unchecked, and
     * this stands for each bad unit of UTF-16 or UTF-32.
     */
    const char *replacement;
    const char *encoding;
    iconv_t converter; /* NULL for UTF-8 */
    bool keeps_mark;   /* false until the first call, which drops a byte order mark */
};

/* Any encoding but UTF-8 loads a gconv module from beside libc. False if there is none for it. */
bool decoder_open(struct decoder *decoder, const char *encoding, const char *replacement);
void decoder_close(struct decoder *decoder);

/*
 * Replaces `out` with whole characters, and returns how many bytes it used; the next call starts
 * with the rest. A call with no bytes gives the letter that some code pages hold back until the
 * end.
 */
size_t decoder_convert(struct decoder *decoder, const char *bytes, size_t size, bool is_last,
                       struct buffer *out);
