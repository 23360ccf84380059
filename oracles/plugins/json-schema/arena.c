#include "arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_SIZE = 16 * 1024
};

struct block {
    struct block *next;
    char bytes[];
};

void *memory_resize(void *memory, size_t size)
{
    return or_abort(realloc(memory, size ? size : 1));
}

void *arena_take(struct arena *arena, size_t size)
{
    size = (size / sizeof(void *) + 1) * sizeof(void *);
    if (size > arena->room) {
        arena->room = size > BLOCK_SIZE ? size : BLOCK_SIZE;
        struct block *block = memory_resize(NULL, sizeof(*block) + arena->room);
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
    AUTO_TEXT text = {0};
    va_list args;
    va_start(args, format);
    text_vformat(&text, format, args);
    va_end(args);
    return arena_copy(arena, text.bytes, text.size);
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

/* Returns the end of the text, which has room for `size` bytes and a NUL. */
static char *reserve(struct text *text, size_t size)
{
    if (text->size + size >= text->capacity) {
        text->capacity = 2 * (text->size + size) + 64;
        text->bytes = memory_resize(text->bytes, text->capacity);
    }
    return text->bytes + text->size;
}

void text_add(struct text *text, const char *bytes, size_t size)
{
    memcpy(reserve(text, size), bytes, size);
    text->size += size;
}

void text_add_char(struct text *text, char byte)
{
    *reserve(text, 1) = byte;
    text->size++;
}

void text_add_code_point(struct text *text, uint32_t code)
{
    static const uint32_t leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    int tail = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    text_add_char(text, (char)(leads[tail] | code >> (6 * tail)));
    while (tail-- > 0) {
        text_add_char(text, (char)(0x80 | ((code >> (6 * tail)) & 0x3f)));
    }
}

void text_vformat(struct text *text, const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    int size = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (size > 0) {
        vsnprintf(reserve(text, (size_t)size), (size_t)size + 1, format, args);
        text->size += (size_t)size;
    }
}

void text_format(struct text *text, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    text_vformat(text, format, args);
    va_end(args);
}

const char *text_string(struct text *text)
{
    *reserve(text, 0) = '\0';
    return text->bytes;
}

void text_free(struct text *text)
{
    free(text->bytes);
    *text = (struct text){0};
}
