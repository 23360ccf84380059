#include "verifiers/secret/wide_text.h"

#include <string.h>

/* Any run of 16 characters covers one whole aligned block. */
enum {
    BLOCK_SIZE = 16
};

static bool is_character(uint8_t byte)
{
    return (byte >= ' ' && byte <= '~') || byte == '\t' || byte == '\n' || byte == '\r';
}

static bool block_is_wide(const uint8_t *block)
{
    uint64_t halves[2];
    memcpy(halves, block, sizeof(halves));
    uint64_t bits = halves[0] | halves[1];
    if ((bits & 0x00ff00ff00ff00ff) != 0 && (bits & 0xff00ff00ff00ff00) != 0) {
        return false;
    }
    for (size_t i = 0; i < BLOCK_SIZE; i += 2) {
        if (!is_character(block[i] | block[i + 1])) {
            return false;
        }
    }
    return true;
}

/* The block before this one was not wide, so the start is near. */
static int64_t find_start(struct source source, int64_t character)
{
    uint8_t before[2 * BLOCK_SIZE];
    size_t left = (size_t)MIN(character, (int64_t)sizeof(before));
    source_read(source, character - (int64_t)left, before, left);
    for (; left >= 2 && before[left - 1] == 0 && is_character(before[left - 2]); left -= 2) {
        character -= 2;
    }
    return character;
}

static int64_t find_end(struct source source, int64_t character)
{
    uint8_t after[1024];
    for (int64_t end = character + 1;;) {
        size_t size = source_read(source, end, after, sizeof(after));
        size_t at = 0;
        while (at + 2 <= size && after[at] == 0 && is_character(after[at + 1])) {
            at += 2;
        }
        end += (int64_t)at;
        if (at < sizeof(after)) {
            return end;
        }
    }
}

bool wide_run_next(struct source source, int64_t offset, const uint8_t *chunk, size_t size,
                   struct wide_run *run)
{
    size_t done = (size_t)MAX(run->end - offset, 0);
    for (size_t at = howmany(done, BLOCK_SIZE) * BLOCK_SIZE; at + BLOCK_SIZE <= size;
         at += BLOCK_SIZE) {
        if (block_is_wide(chunk + at)) {
            int64_t character = offset + (int64_t)at + (chunk[at] == 0);
            *run = (struct wide_run){find_start(source, character), find_end(source, character)};
            return true;
        }
    }
    return false;
}
