/* Arenas and growing texts. Running out of memory aborts, which the host reports as UNKNOWN. */
#pragma once

#include "support/memory.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* realloc, but never NULL. */
void *memory_resize(void *memory, size_t size);

/* Zero is an empty arena. What it hands out is zeroed, and lasts until arena_free. */
struct arena {
    struct block *blocks;
    size_t room;
};

#define AUTO_ARENA ENDS_WITH(arena_free) struct arena

void *arena_take(struct arena *arena, size_t size);
/* The copy is followed by a NUL. */
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
PRINTF(2, 3) char *arena_format(struct arena *arena, const char *format, ...);
void arena_free(struct arena *arena);

/* Zero is an empty text. */
struct text {
    char *bytes;
    size_t size;
    size_t capacity;
};

#define AUTO_TEXT ENDS_WITH(text_free) struct text

void text_add(struct text *text, const char *bytes, size_t size);
void text_add_char(struct text *text, char byte);
/* As UTF-8. A surrogate is encoded like any other code point. */
void text_add_code_point(struct text *text, uint32_t code);
PRINTF(2, 3) void text_format(struct text *text, const char *format, ...);
PRINTF(2, 0) void text_vformat(struct text *text, const char *format, va_list args);
/* The bytes with a NUL after them, until the text next changes. */
const char *text_string(struct text *text);
void text_free(struct text *text);
