/* Reading a file as UTF-8, whatever its encoding, in constant memory. */
#pragma once

#include "support/bytes.h"

#include <iconv.h>
#include <stdbool.h>
#include <sys/types.h>

/* What Windows and browsers mean by Latin-1. */
#define ENCODING_LATIN1 "windows-1252"

struct decoder {
    int fd; /* borrowed; its position is left alone, so several decoders can share it */
    off_t offset;
    iconv_t converter; /* NULL for UTF-8 */
    bool has_failed;
};

/*
 * "ascii", "utf-8", "utf-16le", "utf-16be", "utf-32le", "utf-32be" or ENCODING_LATIN1. It may read
 * the whole file. UTF-8 that breaks off into something else is still "utf-8", and fails to decode.
 */
const char *encoding_detect(int fd);

/* iconv's name for what a user wrote. NULL and "any" are detected, as is UTF-16's byte order. */
const char *encoding_resolve(int fd, const char *name);
bool encoding_is_known(const char *name);

void decoder_open(struct decoder *decoder, int fd, const char *encoding);
void decoder_close(struct decoder *decoder);

/*
 * Gives whole characters, without a byte order mark; `size` must be 8 or more. It returns 0 at the
 * end, and also, with `has_failed` set, at a NUL or at bytes that are not in the encoding.
 */
size_t decoder_read(struct decoder *decoder, char *out, size_t size);

/* Appends a whole file, whose encoding it finds out. False where decoder_read fails. */
bool decode_file(int fd, struct bytes *out);
