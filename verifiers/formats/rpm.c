/* An RPM is a lead, two headers, and then a compressed cpio. */
#include "verifiers/formats/listing.h"

#include "verifiers/formats/catalog.h"

#include <string.h>

enum {
    LEAD_SIZE = 96,
    INDEX_ENTRY_SIZE = 16
};

static bool skip_header(struct source source, int64_t *offset)
{
    uint8_t intro[16];
    if (!source_read_exact(source, *offset, intro, sizeof(intro)) ||
        memcmp(intro, "\x8e\xad\xe8\x01", 4) != 0) {
        return false;
    }
    *offset += (int64_t)(sizeof(intro) + big_endian(intro + 8, 4) * INDEX_ENTRY_SIZE +
                         big_endian(intro + 12, 4));
    return *offset <= source.size;
}

void rpm_list(struct listing *listing)
{
    int64_t offset = LEAD_SIZE;
    bool has_signature = skip_header(listing->source, &offset);
    offset = roundup(offset, 8);
    if (!has_signature || !skip_header(listing->source, &offset)) {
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
