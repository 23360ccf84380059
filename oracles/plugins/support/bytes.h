/* Growing bytes. All zero is none. */
#pragma once

#include "support/memory.h"

#include <stdarg.h>
#include <stdint.h>

/* Once anything was added, even nothing, `text` ends with a NUL that `size` does not count. */
struct bytes {
    char *text;
    size_t size;
    size_t capacity;
};

#define AUTO_BYTES ENDS_WITH(bytes_free) struct bytes

/* Grows by `size` bytes and returns them, for the caller to fill. */
static inline char *bytes_extend(struct bytes *bytes, size_t size)
{
    if (!bytes->text || bytes->size + size >= bytes->capacity) {
        bytes->text = make_room(bytes->text, &bytes->capacity, bytes->size + size + 1, 1);
    }
    char *added = bytes->text + bytes->size;
    bytes->size += size;
    added[size] = '\0';
    return added;
}

static inline void bytes_add(struct bytes *bytes, const char *more, size_t size)
{
    memcpy(bytes_extend(bytes, size), more, size);
}

static inline void bytes_add_char(struct bytes *bytes, char byte)
{
    *bytes_extend(bytes, 1) = byte;
}

/* As UTF-8. A surrogate is encoded like any other code point. */
void bytes_add_code_point(struct bytes *bytes, uint32_t code);
PRINTF(2, 3) void bytes_format(struct bytes *bytes, const char *format, ...);
PRINTF(2, 0) void bytes_vformat(struct bytes *bytes, const char *format, va_list args);
/* `text`, but never NULL, and with its NUL even if `size` was lowered since. */
const char *bytes_string(struct bytes *bytes);
void bytes_free(struct bytes *bytes);
