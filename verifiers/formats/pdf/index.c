#include "verifiers/formats/pdf/index.h"

#include <ctype.h>
#include <string.h>

enum {
    MAX_ENTRIES = 1024 * 1024,
    MAX_HEADER_SIZE = 64,
    CHUNK_SIZE = 64 * 1024,
    MAX_DIGITS = 12,
};

bool pdf_index_add(struct pool *pool, struct pdf_index *index, struct pdf_entry entry)
{
    if (index->count == MAX_ENTRIES) {
        return false;
    }
    LIST_ADD(pool, index, entry);
    return true;
}

/* Reads the number that ends before `*at`, backwards. -1 if there is none. */
static int64_t number_before(const char *start, const char **at)
{
    while (*at > start && pdf_is_space((uint8_t)(*at)[-1])) {
        (*at)--;
    }
    int64_t number = 0;
    int64_t scale = 1;
    int digits = 0;
    for (; *at > start && isdigit((uint8_t)(*at)[-1]) && digits < MAX_DIGITS; digits++) {
        number += (*--*at - '0') * scale;
        scale *= 10;
    }
    return digits > 0 ? number : -1;
}

/* A comment can stand inside a header, so a keyword with no numbers before it counts too. */
static struct pdf_object_id id_before(const char *chunk, const char *keyword)
{
    const char *start = keyword - MIN(keyword - chunk, MAX_HEADER_SIZE);
    int64_t generation = number_before(start, &keyword);
    return (struct pdf_object_id){number_before(start, &keyword), generation};
}

/* The size of the keyword at `at` that an object follows, or 0. */
static size_t keyword_size(const char *chunk, const char *at)
{
    if (*at == 'o' && strncmp(at, "obj", strlen("obj")) == 0) {
        return at > chunk && isalpha((uint8_t)at[-1]) ? 0 : strlen("obj");
    }
    return *at == 't' && strncmp(at, "trailer", strlen("trailer")) == 0 ? strlen("trailer") : 0;
}

bool pdf_index_scan(struct pool *pool, struct source bytes, struct pdf_index *index)
{
    AUTO_BUFFER chunk = {0};
    for (int64_t offset = 0; offset < bytes.size; offset += CHUNK_SIZE) {
        size_t behind = (size_t)MIN(offset, MAX_HEADER_SIZE);
        buffer_truncate(&chunk, 0);
        source_append(bytes, offset - (int64_t)behind, CHUNK_SIZE + 2 * MAX_HEADER_SIZE, &chunk);
        for (size_t i = behind; i < MIN(chunk.size, behind + CHUNK_SIZE); i++) {
            const char *at = chunk.bytes + i;
            size_t size = keyword_size(chunk.bytes, at);
            if (size == 0) {
                continue;
            }
            struct pdf_entry entry = {{-1, -1}, offset + (int64_t)(i - behind + size)};
            if (*at == 'o') {
                entry.id = id_before(chunk.bytes, at);
            }
            if (!pdf_index_add(pool, index, entry)) {
                return false;
            }
        }
    }
    return true;
}

static int64_t place_in_file(const struct pdf_entry *entry)
{
    return entry->stream_offset > 0 ? entry->stream_offset : entry->offset;
}

static int compare_entries(const void *left_entry, const void *right_entry)
{
    const struct pdf_entry *left = left_entry;
    const struct pdf_entry *right = right_entry;
    if (left->id.number != right->id.number) {
        return left->id.number < right->id.number ? -1 : 1;
    }
    return (place_in_file(left) > place_in_file(right)) -
           (place_in_file(left) < place_in_file(right));
}

struct pdf_index pdf_index_by_number(struct pool *pool, const struct pdf_index *index)
{
    struct pdf_index sorted = {0};
    LIST_EACH(entry, index) {
        LIST_ADD(pool, &sorted, *entry);
    }
    LIST_SORT(&sorted, compare_entries);
    return sorted;
}

static size_t count_below(const struct pdf_index *by_number, int64_t number, bool or_equal)
{
    size_t low = 0;
    for (size_t high = by_number->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int64_t found = by_number->items[middle].id.number;
        if (found < number || (or_equal && found == number)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

struct pdf_index pdf_index_find(const struct pdf_index *by_number, int64_t number)
{
    size_t first = count_below(by_number, number, false);
    size_t count = count_below(by_number, number, true) - first;
    return (struct pdf_index){count > 0 ? by_number->items + first : NULL, count};
}
