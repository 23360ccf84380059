/* Reading a file as UTF-8, a chunk at a time. */
#pragma once

#include "base/text/encoding.h"

#include <sys/types.h>

/* What Windows and browsers mean by Latin-1. */
#define ENCODING_LATIN1 "windows-1252"

/*
 * "ascii", "utf-8", "utf-16le", "utf-16be", "utf-32le", "utf-32be" or ENCODING_LATIN1. It may read
 * the whole file. UTF-8 that breaks off into something else is still "utf-8", and fails to decode.
 */
const char *encoding_detect(int fd);
/* A hint to append to a message that says that the file is not text in `encoding`, or "". */
const char *encoding_hint(int fd, const char *encoding);

/*
 * iconv's name for what a user wrote. NULL and "any" are detected, as is UTF-16's byte order. A
 * mixed file is then "utf-8", so that it fails to decode.
 */
const char *encoding_resolve(int fd, const char *name);
bool encoding_is_known(const char *name);

struct text_file {
    int fd; /* borrowed; its position is left alone, so several readers can share it */
    off_t offset;
    struct decoder decoder;
    struct buffer chunk;
    bool has_failed;
};

#define AUTO_TEXT_FILE CLEANUP(text_file_close) struct text_file

/* `replacement` is the decoder's. Without one, a NUL is not text either. */
void text_file_open(struct text_file *file, int fd, const char *encoding, const char *replacement);
void text_file_close(struct text_file *file);

/*
 * Replaces `chunk` with more text. False at the end, and with `has_failed` where text ends early.
 */
bool text_file_next(struct text_file *file);

/* Appends a whole file, whose encoding it finds out. False where text_file_next fails. */
bool text_file_read_all(int fd, struct buffer *out);
