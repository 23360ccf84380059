/* Memory for the shipped oracles. Running out of it aborts the call, which makes it UNKNOWN. */
#pragma once

#include <stddef.h>
#include <string.h>

#define LENGTH_OF(array) (sizeof(array) / sizeof((array)[0]))
#define ENDS_WITH(function) __attribute__((cleanup(function)))
#define OWNED ENDS_WITH(free_pointer)
#define PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

void *or_abort(void *allocated) __attribute__((returns_nonnull));
void free_pointer(void *address_of_pointer);
char *copy_text(const char *text);
PRINTF(1, 2) char *format_text(const char *format, ...);

/* Gives an array with room for `count` items, which may have moved. */
void *make_room(void *items, size_t *capacity, size_t count, size_t item_size);
