#include "base/data/pool.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sysexits.h>
#include <unistd.h>

/* One malloc for each allocation, so that AddressSanitizer sees every boundary. */
struct pool_block {
    struct pool_block *older;
    struct pool_block *newer;
    max_align_t memory[];
};

void *must_have(void *memory)
{
    if (!memory) {
        fputs("holdgate: out of memory\n", stderr);
        _exit(EX_SOFTWARE);
    }
    return memory;
}

void pool_free(struct pool *pool)
{
    while (pool->newest) {
        struct pool_block *block = pool->newest;
        pool->newest = block->older;
        free(block);
    }
}

static void *link_block(struct pool *pool, struct pool_block *block)
{
    if (block->older) {
        block->older->newer = block;
    }
    *(block->newer ? &block->newer->older : &pool->newest) = block;
    return block->memory;
}

void *pool_resize(struct pool *pool, void *memory, size_t count, size_t item_size)
{
    struct pool_block *old = memory ? (struct pool_block *)memory - 1 : NULL;
    size_t size = 0;
    bool too_large = __builtin_mul_overflow(count, item_size, &size) || size > PTRDIFF_MAX / 2;
    struct pool_block *block = must_have(too_large ? NULL : realloc(old, sizeof(*block) + size));

    if (!memory) {
        *block = (struct pool_block){.older = pool->newest};
    }
    return link_block(pool, block);
}

void *pool_adopt(struct pool *pool, void *memory, size_t size)
{
    struct pool_block *block = must_have(realloc(memory, sizeof(*block) + size));
    memmove(block->memory, block, size);
    *block = (struct pool_block){.older = pool->newest};
    return link_block(pool, block);
}

void *pool_array(struct pool *pool, size_t count, size_t item_size)
{
    return memset(pool_resize(pool, NULL, count, item_size), 0, count * item_size);
}

char *pool_bytes(struct pool *pool, const void *bytes, size_t size)
{
    char *copy = pool_resize(pool, NULL, size + 1, 1);
    if (size > 0) {
        memcpy(copy, bytes, size);
    }
    copy[size] = '\0';
    return copy;
}

char *pool_text(struct pool *pool, const char *text)
{
    return text ? pool_bytes(pool, text, strlen(text)) : NULL;
}

char *pool_vformat(struct pool *pool, const char *format, va_list args)
{
    char *text = NULL;
    int length = vasprintf(&text, format, args);
    char *copy = pool_bytes(pool, must_have(length < 0 ? NULL : text), (size_t)length);
    free(text);
    return copy;
}

char *pool_format(struct pool *pool, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = pool_vformat(pool, format, args);
    va_end(args);
    return text;
}
