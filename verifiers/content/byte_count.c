#include "verifiers/content/byte_count.h"

/* Compilers vectorise a loop of fixed length, and do it best when the count fits in a byte. */
enum {
    BLOCK_SIZE = 128
};

typedef bool byte_test(uint8_t byte, uint8_t given);

static inline uint8_t count_in_block(const uint8_t *block, byte_test *test, uint8_t given)
{
    uint8_t count = 0;
    for (size_t i = 0; i < BLOCK_SIZE; i++) {
        count = (uint8_t)(count + test(block[i], given));
    }
    return count;
}

static inline size_t count_all(const uint8_t *bytes, size_t size, byte_test *test, uint8_t given)
{
    size_t count = 0;
    size_t at = 0;
    for (; at + BLOCK_SIZE <= size; at += BLOCK_SIZE) {
        count += count_in_block(bytes + at, test, given);
    }
    for (; at < size; at++) {
        count += test(bytes[at], given);
    }
    return count;
}

static bool is_equal(uint8_t byte, uint8_t wanted)
{
    return byte == wanted;
}

static bool is_stray(uint8_t byte, UNUSED uint8_t given)
{
    return is_stray_control(byte);
}

size_t bytes_count(const void *bytes, size_t size, char wanted)
{
    return count_all(bytes, size, is_equal, (uint8_t)wanted);
}

size_t bytes_count_stray_controls(const void *bytes, size_t size)
{
    return count_all(bytes, size, is_stray, 0);
}
