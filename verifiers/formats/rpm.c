/* An RPM is a lead, two headers, and then a compressed cpio. */
#include "verifiers/formats/catalog.h"
#include "verifiers/formats/listing.h"
#include "verifiers/formats/rpm_header.h"

void rpm_list(struct listing *listing)
{
    int64_t offset = 0;
    if (!rpm_find_header(listing->source, RPM_DESCRIPTION, &(int64_t){0}, &offset)) {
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
