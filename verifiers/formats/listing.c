#include "verifiers/formats/listing.h"

#include "verifiers/formats/catalog.h"
#include "verifiers/formats/zip/directory.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

enum {
    LONGEST_NAME = 64 * 1024
};

bool listing_add(struct listing *listing, struct member member)
{
    if ((member.name && strlen(member.name) > LONGEST_NAME) ||
        (member.target && strlen(member.target) > LONGEST_NAME)) {
        collector_add(&listing->findings, RULE_ARCHIVE_DAMAGED, NULL,
                      "a member's name or target is over 65,536 bytes long");
        listing->has_overlong_name = true;
        return false;
    }
    if (member.kind != MEMBER_LAYER && !budget_charge_entry(listing->blank_sink.budget)) {
        return false;
    }
    LIST_ADD(listing->pool, &listing->members, member);
    return true;
}

void listing_add_leftover(struct listing *listing, enum member_kind kind, int64_t from, int64_t to)
{
    struct source bytes = source_part(listing->source, from, to - from);
    int64_t padding = source_skip_zeros(bytes, 0);
    if (padding == bytes.size) {
        return;
    }
    padding = kind == MEMBER_PREFIX ? 0 : padding;
    /* The whole file would be opened again, and leave the same over, without end. */
    if (bytes.size - padding == listing->source.size) {
        return;
    }
    const char *name =
        kind == MEMBER_PREFIX ? "(bytes before the start)"
        : kind == MEMBER_TAIL
            ? "(bytes after the end)"
            : pool_format(listing->pool, "(bytes at offset %" PRId64 ")", from + padding);
    listing_add(listing, (struct member){.name = name,
                                         .kind = kind,
                                         .packing = PACKING_STORED,
                                         .data = source_part(bytes, padding, bytes.size)});
}

void listing_add_field(struct listing *listing, int64_t from, int64_t to)
{
    enum {
        SMALLEST_CONTAINER = 20
    };
    struct source bytes = source_part(listing->source, from, to - from);
    struct zip_span zip;
    if (bytes.size >= SMALLEST_CONTAINER &&
        (catalog_container(bytes) != CONTAINER_NONE || zip_find(bytes, &zip))) {
        listing_add_leftover(listing, MEMBER_GAP, from, to);
    }
}

void listing_end_at(struct listing *listing, int64_t end)
{
    listing->end = MIN(end, listing->source.size);
    listing_add_leftover(listing, MEMBER_TAIL, listing->end, listing->source.size);
}

void listing_report_decoded(struct listing *listing, const char *name, enum decoded status)
{
    if (status == DECODED_DAMAGED) {
        collector_add(&listing->findings, RULE_ARCHIVE_DAMAGED, name,
                      "its compressed data is corrupt, or does not match its checksum");
    } else if (status == DECODED_CUT_SHORT) {
        collector_add(&listing->findings, RULE_ARCHIVE_DAMAGED, name, "it is cut short");
    } else if (status == DECODED_UNSUPPORTED) {
        collector_add(&listing->findings, RULE_ARCHIVE_UNSUPPORTED, name,
                      "its compression method or settings cannot be read, so it was not checked");
    }
}

void member_set_mode(struct member *member, unsigned mode)
{
    /* Without group execute, setgid lends no privileges. */
    member->is_setuid = (mode & S_ISUID) || ((mode & S_ISGID) && (mode & S_IXGRP));
    member->is_executable = mode & (S_IXUSR | S_IXGRP | S_IXOTH);
}
