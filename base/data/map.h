/*
 * A hash map from byte strings to pointers, in a pool. A zeroed map is empty. The hash is seeded
 * at random, since the keys are often names that an adversary chose.
 */
#pragma once

#include "base/data/pool.h"

struct map {
    struct map_slot *slots;
    size_t count;
    size_t capacity;
};

/* The key's value, or NULL. */
void *map_get(const struct map *map, const char *key);
void *map_get_bytes(const struct map *map, const void *key, size_t key_size);

/* Sets the key's value, which must not be NULL. The key is borrowed for the life of the map. */
void map_put(struct pool *pool, struct map *map, const char *key, const void *value);
void map_put_bytes(struct pool *pool, struct map *map, const void *key, size_t key_size,
                   const void *value);
