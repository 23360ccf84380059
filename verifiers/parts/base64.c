/*
 * Base64 in any file. Names, paths and hashes are runs of base64 digits too, so a run becomes a
 * part only if it is announced, or decodes to something, or is too long and varied for a name.
 */
#include "verifiers/formats/shapes.h"
#include "verifiers/parts/base64_run.h"
#include "verifiers/parts/decoders.h"

#include <string.h>

enum {
    QUAD = 4,          /* digits, which make three bytes */
    SHORTEST_RUN = 24, /* shorter than that of any token */
    CHUNK_SIZE = 4096, /* in digits; the first chunk shows the alignment */
    QUADS_OF_TEXT = 5, /* random digits have so many in a row once in two million places */
    LONGER_THAN_HASHES = 128,
    LONGER_THAN_NAMES = 1024,
    VARIETY_OF_RANDOM = 48, /* different digits among LONGER_THAN_HASHES */
    VARIETY_OF_HEX = 24,    /* or of the letters for genes and proteins */
};

static void decode_quad(const uint8_t *digits, uint8_t *out)
{
    out[0] = (uint8_t)(digits[0] << 2 | digits[1] >> 4);
    out[1] = (uint8_t)(digits[1] << 4 | digits[2] >> 2);
    out[2] = (uint8_t)(digits[2] << 6 | digits[3]);
}

/* `digits` has room for whole quads. */
static bool write_digits(struct parts *parts, uint8_t *digits, size_t count)
{
    uint8_t bytes[CHUNK_SIZE];
    memset(digits + count, 0, (QUAD - count % QUAD) % QUAD);
    for (size_t quad = 0; quad * QUAD < count; quad++) {
        decode_quad(digits + quad * QUAD, bytes + quad * 3);
    }
    return part_write(parts, bytes, count * 3 / QUAD);
}

void base64_write(struct parts *parts, size_t from, size_t to)
{
    uint8_t digits[CHUNK_SIZE];
    size_t count = 0;
    for (size_t at = from; at < to; at++) {
        int value = base64_digit_value(parts->bytes[at]);
        if (value >= 0) {
            digits[count++] = (uint8_t)value;
        }
        if (count == CHUNK_SIZE || parts->bytes[at] == '=') {
            write_digits(parts, digits, count);
            count = 0;
        }
    }
    write_digits(parts, digits, count);
}

/* Zeros count, for the sake of UTF-16, but not three in a row. */
static bool is_text_quad(const uint8_t *digits)
{
    uint8_t bytes[3];
    decode_quad(digits, bytes);
    bool is_text = (bytes[0] | bytes[1] | bytes[2]) != 0;
    for (size_t i = 0; i < sizeof(bytes); i++) {
        is_text &= (bytes[i] >= ' ' && bytes[i] <= '~') || bytes[i] == '\0' ||
                   (bytes[i] >= '\t' && bytes[i] <= '\r');
    }
    return is_text;
}

static bool decodes_to_something(const uint8_t *digits, size_t count)
{
    uint8_t start[3];
    decode_quad(digits, start);
    if (memcmp(start, "PK\3", sizeof(start)) == 0 ||
        is_pickle(&(struct probe){.head = start, .head_size = sizeof(start)}) ||
        embedded_may_start(start)) {
        return true;
    }
    for (size_t first = 0; first + QUADS_OF_TEXT <= count / QUAD;) {
        size_t text_from = first + QUADS_OF_TEXT;
        while (text_from > first && is_text_quad(digits + (text_from - 1) * QUAD)) {
            text_from--;
        }
        if (text_from == first) {
            return true;
        }
        first = text_from;
    }
    return false;
}

/* Sets of alignments have a bit for each number of leading digits that belong to something else. */
static unsigned alignments_with_content(const uint8_t *digits, size_t count)
{
    unsigned alignments = 0;
    for (size_t skip = 0; skip < QUAD && count >= SHORTEST_RUN; skip++) {
        alignments |= decodes_to_something(digits + skip, count - skip) ? 1U << skip : 0;
    }
    return alignments;
}

/* Bytes that are no text begin with the run, or else end with it. */
static unsigned alignments_by_shape(const struct base64_run *ended, size_t length, uint64_t seen)
{
    size_t padding = 0;
    while (padding < 2 && ended->at + padding < ended->end && ended->at[padding] == '=') {
        padding++;
    }
    int variety = __builtin_popcountll(seen);
    bool is_data = variety >= VARIETY_OF_RANDOM ||
                   (variety > VARIETY_OF_HEX && (padding > 0 || length >= LONGER_THAN_NAMES));
    return is_data ? 1U << (length + padding) % QUAD | (padding == 0 ? 1U : 0) : 0;
}

/* Reads the run to its end. */
static unsigned choose_alignments(struct base64_run *run)
{
    uint8_t digits[CHUNK_SIZE];
    size_t count = base64_run_read(run, digits, CHUNK_SIZE);
    unsigned alignments = alignments_with_content(digits, count);
    if (count < LONGER_THAN_HASHES) {
        return alignments;
    }
    size_t length = 0;
    uint64_t seen = 0;
    for (; count > 0; count = base64_run_read(run, digits, CHUNK_SIZE)) {
        length += count;
        for (size_t i = 0; i < count; i++) {
            seen |= UINT64_C(1) << digits[i];
        }
    }
    return alignments | alignments_by_shape(run, length, seen);
}

static bool is_announced(const struct parts *parts, const uint8_t *start)
{
    static const char word[] = "base64,";
    size_t size = strlen(word);
    return (size_t)(start - parts->bytes) >= size && memcmp(start - size, word, size) == 0;
}

static void write_run(struct parts *parts, struct base64_run run, size_t skip)
{
    size_t offset = (size_t)(run.at - parts->bytes) + skip;
    uint8_t digits[CHUNK_SIZE];
    base64_run_read(&run, digits, skip);
    while (!run.has_ended &&
           write_digits(parts, digits, base64_run_read(&run, digits, CHUNK_SIZE))) {
    }
    part_end(parts, MEMBER_GUESS, "base64 at offset %zu", offset);
}

/* A run that the stride's end cuts short is found whole in the next, which overlaps it. */
static const uint8_t *find_run(const struct parts *parts, const uint8_t *at, const uint8_t *end,
                               const uint8_t **stride_end)
{
    while (end - *stride_end > 0) {
        const uint8_t *found = at < *stride_end ? base64_run_find(at, *stride_end) : *stride_end;
        if (found < *stride_end) {
            return found;
        }
        parts_drop_pages(parts);
        at = MAX(at, *stride_end - BASE64_NARROWEST_LINE);
        *stride_end = at + MIN(SEARCH_STRIDE, end - at);
    }
    return base64_run_find(at, end);
}

void base64_search(struct parts *parts, size_t from, size_t to)
{
    const uint8_t *end = parts->bytes + to;
    const uint8_t *at = parts->bytes + from;
    const uint8_t *stride_end = at + MIN(SEARCH_STRIDE, end - at);
    while (parts_can_go_on(parts) && (at = find_run(parts, at, end, &stride_end)) < end) {
        struct base64_run run = {at, end};
        unsigned alignments = choose_alignments(&run) | (is_announced(parts, at) ? 1U : 0);
        for (size_t skip = 0; skip < QUAD; skip++) {
            if (alignments & 1U << skip) {
                write_run(parts, (struct base64_run){at, end}, skip);
            }
        }
        at = run.at;
    }
}
