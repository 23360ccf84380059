/* Memory for the shipped oracles. Running out of it aborts the call, which makes it UNKNOWN. */
#pragma once

#include <stddef.h>
#include <string.h>

#define LENGTH_OF(array) (sizeof(array) / sizeof((array)[0]))
#define ENDS_WITH(function) __attribute__((cleanup(function)))
#define OWNED ENDS_WITH(free_pointer)

void *or_abort(void *allocated) __attribute__((returns_nonnull));
void free_pointer(void *address_of_pointer);
char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Gives an array with room for `count` items, which may have moved. */
void *make_room(void *items, size_t *capacity, size_t count, size_t item_size);

/* Once anything was added, even nothing, `text` ends with a NUL that `size` does not count. */
struct bytes {
    char *text;
    size_t size;
    size_t capacity;
};

static inline void bytes_add(struct bytes *bytes, const char *more, size_t size)
{
    if (!bytes->text || bytes->size + size >= bytes->capacity) {
        bytes->text = make_room(bytes->text, &bytes->capacity, bytes->size + size + 1, 1);
    }
    memcpy(bytes->text + bytes->size, more, size);
    bytes->size += size;
    bytes->text[bytes->size] = '\0';
}

void bytes_free(struct bytes *bytes);
