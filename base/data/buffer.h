/* Growable bytes, always followed by a NUL. A zeroed buffer is empty. */
#pragma once

#include "base/macros.h"

struct buffer {
    char *bytes;
    size_t size;
    size_t capacity;
};

#define AUTO_BUFFER CLEANUP(buffer_free) struct buffer

void buffer_free(struct buffer *buffer);
void buffer_add(struct buffer *buffer, const void *bytes, size_t size);
void buffer_add_char(struct buffer *buffer, char byte);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/* Grows by `size` bytes and returns them, for the caller to fill. */
void *buffer_extend(struct buffer *buffer, size_t size);
void buffer_truncate(struct buffer *buffer, size_t size);
void buffer_drop_front(struct buffer *buffer, size_t size);

/* The contents as a C string; never NULL. */
const char *buffer_text(const struct buffer *buffer);
