#include "arena.h"

#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_SIZE = 16 * 1024
};

struct block {
    struct block *next;
    char bytes[];
};

void *memory_take(size_t size)
{
    return must_have(malloc(size ? size : 1));
}

void *arena_take(struct arena *arena, size_t size)
{
    size = (size / sizeof(void *) + 1) * sizeof(void *);
    if (size > arena->room) {
        arena->room = size > BLOCK_SIZE ? size : BLOCK_SIZE;
        struct block *block = memory_take(sizeof(*block) + arena->room);
        block->next = arena->blocks;
        arena->blocks = block;
    }
    arena->room -= size;
    return memset(arena->blocks->bytes + arena->room, 0, size);
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_take(arena, size + 1);
    return size > 0 ? memcpy(copy, bytes, size) : copy;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    AUTO_POOL pool = {0};
    va_list args;
    va_start(args, format);
    const char *text = pool_vformat(&pool, format, args);
    va_end(args);
    return arena_copy(arena, text, strlen(text));
}

void arena_free(struct arena *arena)
{
    while (arena->blocks) {
        struct block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
    arena->room = 0;
}
