/* Reads a source as UTF-8, a chunk at a time, whatever encoding it was saved in. */
#pragma once

#include "base/data/pool.h"
#include "base/text/encoding.h"
#include "verifiers/content/source.h"

enum text_encoding {
    ENCODING_BINARY,
    ENCODING_BYTES, /* UTF-8, or a code page that agrees with ASCII */
    ENCODING_UTF16LE,
    ENCODING_UTF16BE,
    ENCODING_UTF32LE,
    ENCODING_UTF32BE,
};

/* Judges by a byte order mark, or else by where the zero and control bytes are. */
enum text_encoding text_encoding_guess(const uint8_t *head, size_t size);

struct text_reader {
    struct source source;
    enum text_encoding encoding;
    int64_t offset;
    struct buffer chunk;
    struct decoder decoder;
};

#define AUTO_TEXT_READER CLEANUP(text_reader_free) struct text_reader

/*
 * Replaces reader->chunk with the next piece of text, or returns false at the end. A character is
 * never split between chunks, and a byte order mark is dropped. ENCODING_BYTES and ENCODING_BINARY
 * pass through unchanged, so a chunk may hold NULs and bytes that are not UTF-8.
 */
bool text_reader_next(struct text_reader *reader);
void text_reader_free(struct text_reader *reader);

/*
 * A confined process must see this folder: iconv's modules and Poppler are loaded only on demand.
 */
const char *library_folder(struct pool *pool);
