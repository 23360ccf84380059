/*
 * A pool owns allocations that die together. Records, policies and findings point into one, so
 * none of them needs a destructor. A pool belongs to one thread at a time.
 *
 * Running out of memory ends the process with status 70. The store is crash-safe and a helper
 * that dies counts as UNKNOWN, so this is a failure that is already handled everywhere.
 */
#pragma once

#include "base/macros.h"

#include <stdarg.h>

struct pool {
    struct pool_block *newest;
};

#define AUTO_POOL CLEANUP(pool_free) struct pool

void pool_free(struct pool *pool);

/* Zeroed memory. */
void *pool_array(struct pool *pool, size_t count, size_t item_size)
    __attribute__((returns_nonnull));
#define POOL_NEW(pool, type) ((type *)pool_array(pool, 1, sizeof(type)))

/* Like realloc, for memory of this pool or NULL. The new part is not zeroed. */
void *pool_resize(struct pool *pool, void *memory, size_t count, size_t item_size)
    __attribute__((returns_nonnull));

/* A copy of `text`; NULL stays NULL. */
char *pool_text(struct pool *pool, const char *text);
/* A copy of `size` bytes with a NUL after them. */
char *pool_bytes(struct pool *pool, const void *bytes, size_t size)
    __attribute__((returns_nonnull));
/* Takes over `size` bytes from malloc, without a second copy of them. */
void *pool_adopt(struct pool *pool, void *memory, size_t size) __attribute__((returns_nonnull));
char *pool_format(struct pool *pool, const char *format, ...) PRINTF_LIKE(2, 3)
    __attribute__((returns_nonnull));
char *pool_vformat(struct pool *pool, const char *format, va_list args) PRINTF_LIKE(2, 0)
    __attribute__((returns_nonnull));

/* Passes through the result of any allocator, and ends the process if it is NULL. */
void *must_have(void *memory) __attribute__((returns_nonnull));
