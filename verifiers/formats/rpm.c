/* An RPM is a lead, two headers, and then a compressed cpio. */
#include "verifiers/formats/rpm.h"

#include "verifiers/formats/catalog.h"
#include "verifiers/formats/listing.h"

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

/* The second one, which describes the package. */
static bool find_header(struct source source, int64_t *out_start, int64_t *out_end)
{
    *out_end = LEAD_SIZE;
    bool has_signature = skip_header(source, out_end);
    *out_start = *out_end = roundup(*out_end, 8);
    return has_signature && skip_header(source, out_end);
}

bool rpm_read_header(struct source source, struct buffer *out)
{
    int64_t start = 0;
    int64_t end = 0;
    if (!source_starts_with(source, "\xed\xab\xee\xdb") || !find_header(source, &start, &end) ||
        end - start > LARGEST_HEADER) {
        return false;
    }
    source_append(source, start, (size_t)(end - start), out);
    return true;
}

struct texts rpm_header_texts(struct pool *pool, const struct buffer *header, uint32_t tag)
{
    const uint8_t *bytes = (const uint8_t *)header->bytes;
    size_t data = INTRO_SIZE + big_endian(bytes + 8, 4) * INDEX_ENTRY_SIZE;
    struct texts texts = {0};
    for (size_t entry = INTRO_SIZE; entry < data; entry += INDEX_ENTRY_SIZE) {
        size_t at = data + big_endian(bytes + entry + 8, 4);
        uint64_t left = big_endian(bytes + entry, 4) == tag ? big_endian(bytes + entry + 12, 4) : 0;
        for (; left > 0 && at < header->size && texts.count < header->size; left--) {
            LIST_ADD(pool, &texts, header->bytes + at);
            at += strlen(header->bytes + at) + 1;
        }
    }
    return texts;
}

void rpm_list(struct listing *listing)
{
    int64_t offset = 0;
    if (!find_header(listing->source, &(int64_t){0}, &offset)) {
        collector_add(&listing->findings, RULE_ARCHIVE_DAMAGED, NULL,
                      "its RPM headers are corrupt");
        return;
    }
    struct source payload = source_part(listing->source, offset, INT64_MAX);
    if (catalog_container(payload) == CONTAINER_NONE) {
        collector_add(&listing->findings, RULE_ARCHIVE_DAMAGED, NULL,
                      "its payload is missing or corrupt");
    }
    listing->end = listing->source.size;
    listing_add(listing,
                (struct member){.kind = MEMBER_LAYER, .packing = PACKING_STORED, .data = payload});
}
