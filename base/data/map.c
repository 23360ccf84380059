#include "base/data/map.h"

#include <string.h>
#include <sys/auxv.h>

struct map_slot {
    const void *key;
    const void *value;
    uint32_t key_size;
    uint32_t hash;
};

/* The kernel hands each process sixteen random bytes. The first eight are the stack canary. */
static uint64_t process_seed(void)
{
    uint64_t seed = 0;
    memcpy(&seed, (const char *)getauxval(AT_RANDOM) + 8, sizeof(seed)); // NOLINT(performance-*)
    return seed;
}

static uint32_t hash_bytes(const uint8_t *bytes, size_t size)
{
    uint64_t hash = process_seed();
    for (size_t i = 0; i < size; i++) {
        hash = (hash ^ bytes[i]) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 29;
    }
    return (uint32_t)(hash >> 16);
}

/* The slot that holds `wanted`'s key, or the free slot where it belongs. */
static struct map_slot *probe(const struct map *map, const struct map_slot *wanted)
{
    for (size_t at = wanted->hash;; at++) {
        struct map_slot *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->value || (slot->hash == wanted->hash && slot->key_size == wanted->key_size &&
                             memcmp(slot->key, wanted->key, slot->key_size) == 0)) {
            return slot;
        }
    }
}

static void grow(struct pool *pool, struct map *map)
{
    struct map old = *map;
    map->capacity = MAX(16, old.capacity * 2);
    map->slots = pool_array(pool, map->capacity, sizeof(*map->slots));
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].value) {
            *probe(map, &old.slots[i]) = old.slots[i];
        }
    }
    pool_resize(pool, old.slots, 0, 0);
}

void *map_get_bytes(const struct map *map, const void *key, size_t key_size)
{
    struct map_slot wanted = {key, NULL, (uint32_t)key_size, hash_bytes(key, key_size)};
    return map->count > 0 ? (void *)probe(map, &wanted)->value : NULL;
}

void *map_get(const struct map *map, const char *key)
{
    return map_get_bytes(map, key, strlen(key));
}

void map_put_bytes(struct pool *pool, struct map *map, const void *key, size_t key_size,
                   const void *value)
{
    if (map->count * 4 >= map->capacity * 3) {
        grow(pool, map);
    }
    struct map_slot entry = {key, value, (uint32_t)key_size, hash_bytes(key, key_size)};
    struct map_slot *slot = probe(map, &entry);
    map->count += slot->value ? 0 : 1;
    *slot = entry;
}

void map_put(struct pool *pool, struct map *map, const char *key, const void *value)
{
    map_put_bytes(pool, map, key, strlen(key), value);
}
