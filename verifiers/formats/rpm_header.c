#include "verifiers/formats/rpm_header.h"

#include <string.h>

enum {
    LEAD_SIZE = 96,
    INTRO_SIZE = 16,
    INDEX_ENTRY_SIZE = 16,
    LARGEST_HEADER = 256 * MIB /* as in rpm itself */
};

static bool skip_header(struct source source, int64_t *offset)
{
    uint8_t intro[INTRO_SIZE];
    if (!source_read_exact(source, *offset, intro, sizeof(intro)) ||
        memcmp(intro, "\x8e\xad\xe8\x01", 4) != 0) {
        return false;
    }
    *offset += (int64_t)(sizeof(intro) + big_endian(intro + 8, 4) * INDEX_ENTRY_SIZE +
                         big_endian(intro + 12, 4));
    return *offset <= source.size;
}

bool rpm_find_header(struct source rpm, enum rpm_part part, int64_t *out_start, int64_t *out_end)
{
    *out_start = *out_end = LEAD_SIZE;
    bool ok = skip_header(rpm, out_end);
    if (ok && part == RPM_DESCRIPTION) {
        *out_start = *out_end = roundup(*out_end, 8);
        ok = skip_header(rpm, out_end);
    }
    return ok;
}

bool rpm_read_header(struct source rpm, enum rpm_part part, struct buffer *out)
{
    int64_t start = 0;
    int64_t end = 0;
    if (!source_starts_with(rpm, "\xed\xab\xee\xdb") || !rpm_find_header(rpm, part, &start, &end) ||
        end - start > LARGEST_HEADER) {
        return false;
    }
    source_append(rpm, start, (size_t)(end - start), out);
    return true;
}

static size_t number_at(const struct buffer *header, size_t offset)
{
    return big_endian((const uint8_t *)header->bytes + offset, 4);
}

/* From the entry at `*entry` on, finds one for the tag. Returns its value's offset, or 0. */
static size_t find_entry(const struct buffer *header, uint32_t tag, size_t *entry)
{
    size_t data = INTRO_SIZE + number_at(header, 8) * INDEX_ENTRY_SIZE;
    while (*entry < data && number_at(header, *entry) != tag) {
        *entry += INDEX_ENTRY_SIZE;
    }
    return *entry < data ? data + number_at(header, *entry + 8) : 0;
}

const char *rpm_header_value(const struct buffer *header, uint32_t tag, size_t size)
{
    size_t at = find_entry(header, tag, &(size_t){INTRO_SIZE});
    return at > 0 && at + size <= header->size ? header->bytes + at : NULL;
}

struct texts rpm_header_texts(struct pool *pool, const struct buffer *header, uint32_t tag)
{
    struct texts texts = {0};
    for (size_t entry = INTRO_SIZE, at = 0; (at = find_entry(header, tag, &entry)) > 0;
         entry += INDEX_ENTRY_SIZE) {
        for (size_t left = number_at(header, entry + 12);
             left > 0 && at < header->size && texts.count < header->size; left--) {
            LIST_ADD(pool, &texts, header->bytes + at);
            at += strlen(header->bytes + at) + 1;
        }
    }
    return texts;
}
