#include "base/data/buffer.h"

#include "base/data/pool.h"

#include <stdlib.h>
#include <string.h>

void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}

/* It is kept out of line so that the common case is inlined: jansson adds a few bytes at a time. */
__attribute__((noinline)) static void grow(struct buffer *buffer, size_t size)
{
    bool too_large = size > PTRDIFF_MAX / 4;
    buffer->capacity = MAX(buffer->size + size + 64, buffer->capacity * 2);
    buffer->bytes = must_have(too_large ? NULL : realloc(buffer->bytes, buffer->capacity));
}

void *buffer_extend(struct buffer *buffer, size_t size)
{
    if (size >= buffer->capacity - buffer->size) {
        grow(buffer, size);
    }
    char *added = buffer->bytes + buffer->size;
    buffer->size += size;
    buffer->bytes[buffer->size] = '\0';
    return added;
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
    if (size > 0) {
        memcpy(buffer_extend(buffer, size), bytes, size);
    }
}

void buffer_add_char(struct buffer *buffer, char byte)
{
    *(char *)buffer_extend(buffer, 1) = byte;
}

void buffer_add_text(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    AUTO_POOL pool = {0};
    va_list args;
    va_start(args, format);
    buffer_add_text(buffer, pool_vformat(&pool, format, args));
    va_end(args);
}

void buffer_truncate(struct buffer *buffer, size_t size)
{
    if (size < buffer->size) {
        buffer->size = size;
        buffer->bytes[size] = '\0';
    }
}

void buffer_drop_front(struct buffer *buffer, size_t size)
{
    size_t kept = buffer->size - MIN(size, buffer->size);
    if (kept > 0) {
        memmove(buffer->bytes, buffer->bytes + size, kept);
    }
    buffer_truncate(buffer, kept);
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->bytes ? buffer->bytes : "";
}
