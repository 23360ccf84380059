#include "seen.h"

#include <stdlib.h>

#define OFFSET_MASK ((UINT64_C(1) << 40) - 1)

/* FNV-1a, with its high bits folded into the low ones that choose a slot. */
static uint64_t hash_of(const char *text)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (; *text; text++) {
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3U;
    }
    return hash ^ hash >> 32;
}

static const char *text_of(const struct seen *seen, uint64_t slot)
{
    return seen->entries.bytes + (slot & OFFSET_MASK);
}

static uint64_t line_of(const struct seen *seen, uint64_t slot)
{
    uint64_t line = 0;
    if (slot) {
        memcpy(&line, text_of(seen, slot) - sizeof(line), sizeof(line));
    }
    return line;
}

/* The slot that holds `text`, or the free one where it belongs. */
static uint64_t *slot_for(const struct seen *seen, const char *text, uint64_t hash)
{
    for (size_t at = hash;; at++) {
        uint64_t *slot = &seen->slots[at & (seen->slot_count - 1)];
        if (!*slot || ((*slot ^ hash) <= OFFSET_MASK && strcmp(text_of(seen, *slot), text) == 0)) {
            return slot;
        }
    }
}

static void grow(struct seen *seen)
{
    free(seen->slots);
    seen->slot_count = seen->slot_count ? seen->slot_count * 2 : 64;
    seen->slots = must_have(calloc(seen->slot_count, sizeof(*seen->slots)));
    for (size_t offset = sizeof(uint64_t); offset < seen->entries.size;) {
        const char *text = text_of(seen, offset);
        uint64_t hash = hash_of(text);
        *slot_for(seen, text, hash) = (hash & ~OFFSET_MASK) | offset;
        offset += strlen(text) + 1 + sizeof(uint64_t);
    }
}

uint64_t seen_find(const struct seen *seen, const char *text)
{
    return seen->count > 0 ? line_of(seen, *slot_for(seen, text, hash_of(text))) : 0;
}

uint64_t seen_add(struct seen *seen, const char *text, uint64_t line)
{
    if (seen->count * 4 >= seen->slot_count * 3) {
        grow(seen);
    }
    uint64_t hash = hash_of(text);
    uint64_t *slot = slot_for(seen, text, hash);
    if (*slot) {
        return line_of(seen, *slot);
    }
    buffer_add(&seen->entries, (const char *)&line, sizeof(line));
    *slot = (hash & ~OFFSET_MASK) | seen->entries.size;
    buffer_add(&seen->entries, text, strlen(text) + 1);
    seen->count++;
    return 0;
}

void seen_free(struct seen *seen)
{
    buffer_free(&seen->entries);
    free(seen->slots);
}
