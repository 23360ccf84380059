/* Arenas. A document has millions of tiny values, and a pool would spend a malloc on each. */
#pragma once

#include "support/memory.h"

/* malloc, but never NULL. */
void *memory_take(size_t size);

/* Zero is an empty arena. What it hands out is zeroed, and lasts until arena_free. */
struct arena {
    struct block *blocks;
    size_t room;
};

#define AUTO_ARENA CLEANUP(arena_free) struct arena

void *arena_take(struct arena *arena, size_t size);
/* The copy is followed by a NUL. */
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
PRINTF_LIKE(2, 3) char *arena_format(struct arena *arena, const char *format, ...);
void arena_free(struct arena *arena);
