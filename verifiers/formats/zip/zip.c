/*
 * A zip describes each entry up to four times: central header, local header, data descriptor and
 * Unicode path field. Tools believe different ones, so all must agree, and must cover every byte.
 */
#include "verifiers/formats/listing.h"

#include "base/text/text.h"
#include "verifiers/formats/catalog.h"
#include "verifiers/formats/zip/directory.h"
#include "verifiers/tree/names.h"

#include <string.h>
#include <sys/stat.h>

enum {
    LONGEST_TARGET = 32 * 1024
};

struct extent {
    int64_t start;
    int64_t end;
    size_t member;
};

struct extents {
    LIST_OF(struct extent);
};

static void ambiguous(struct listing *listing, const char *name, const char *message)
{
    collector_add(&listing->findings, RULE_ARCHIVE_AMBIGUOUS, name, message);
}

static const char *name_of(const struct zip_header *header)
{
    return header->unicode_name_applies ? header->unicode_name : header->name;
}

static void compare_names(struct listing *listing, const struct zip_header *central,
                          const struct zip_header *local)
{
    const char *name = name_of(central);
    const struct pair aliases[] = {
        {"central header", central->name},
        {"local header", local->name},
        {"Unicode path field", central->unicode_name},
        {"local Unicode path field", local->unicode_name},
    };
    for (size_t i = 0; i < COUNT_OF(aliases); i++) {
        if (aliases[i].value && !text_equal(aliases[i].value, name)) {
            alias_check(&listing->findings, name, aliases[i].value, aliases[i].key);
        }
    }
    if (central->name_has_nul || local->name_has_nul) {
        collector_add(&listing->findings, RULE_PATH_CONTROL, name,
                      "this name goes on after a NUL, where some tools stop reading it");
    }
    if (!names_agree(name, central->name) || !names_agree(name, local->name) ||
        !names_agree(name, name_of(local))) {
        ambiguous(listing, name, "its headers give it different names");
    }
}

static bool values_agree(const struct zip_header *central, const struct zip_header *local)
{
    /* With a descriptor to follow, the local header may leave these open. */
    bool may_be_open = local->flags & ZIP_DESCRIPTOR;
    const int64_t pairs[][2] = {
        {central->crc, local->crc},
        {central->packed_size, local->packed_size},
        {central->size, local->size},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        bool is_open = may_be_open && (pairs[i][1] == 0 || pairs[i][1] == 0xffffffff ||
                                       (local->flags & ZIP_ENCRYPTED));
        if (pairs[i][0] != pairs[i][1] && !is_open) {
            return false;
        }
    }
    return central->method == local->method && !((central->flags ^ local->flags) & ZIP_ENCRYPTED) &&
           (local->mode == 0 || (local->mode & S_IFMT) == (central->mode & S_IFMT)) &&
           !central->repeats_a_field && !local->repeats_a_field;
}

/* Its signature is optional and its sizes have two widths. Returns its length, or -1. */
static int64_t match_descriptor(struct source source, int64_t at, const struct zip_header *central)
{
    uint8_t bytes[24] = {0};
    source_read(source, at, bytes, sizeof(bytes));
    for (size_t layout = memcmp(bytes, "PK\7\b", 4) == 0 ? 0 : 2; layout < 4; layout++) {
        const uint8_t *fields = bytes + (layout < 2 ? 4 : 0);
        size_t width = layout % 2 == 0 ? 8 : 4;
        if (little_endian(fields, 4) == central->crc &&
            little_endian(fields + 4, width) == (uint64_t)central->packed_size &&
            little_endian(fields + 4 + width, width) == (uint64_t)central->size) {
            return fields + 4 + 2 * width - bytes;
        }
    }
    return -1;
}

static void classify(struct member *member, const struct zip_header *central)
{
    bool is_folder = text_ends_with(member->name, "/") || text_ends_with(member->name, "\\");
    uint32_t type = central->mode & S_IFMT;
    if (type == S_IFLNK && member->packing == PACKING_ZIP) {
        member->kind = MEMBER_SYMLINK;
    } else if (member->size == 0 && (is_folder || type == S_IFDIR)) {
        member->kind = MEMBER_FOLDER;
    } else if (type == S_IFCHR || type == S_IFBLK || type == S_IFSOCK ||
               (type == S_IFIFO && !text_equal(member->name, "-"))) { /* zip's name for a pipe */
        member->kind = MEMBER_SPECIAL;
    } else if (type == S_IFREG || type == 0) {
        member_set_mode(member, central->mode);
    }
}

static struct member describe(struct listing *listing, const struct zip_header *central,
                              const struct zip_header *local)
{
    struct member member = {
        .name = pool_text(listing->pool, name_of(central)),
        .packing = PACKING_ZIP,
        .data = source_part(listing->source, central->local_offset + local->length,
                            central->packed_size),
        .size = central->size,
        .zip = {central->method, central->flags, central->crc, (uint32_t)local->length},
    };
    if (member.data.size < central->packed_size) {
        collector_add(&listing->findings, RULE_ARCHIVE_DAMAGED, member.name, "it is cut short");
        member.packing = PACKING_NONE;
    } else if (central->flags & ZIP_ENCRYPTED) {
        collector_add(&listing->findings, RULE_ARCHIVE_ENCRYPTED, member.name, NULL);
        member.packing = PACKING_NONE;
    }
    classify(&member, central);

    compare_names(listing, central, local);
    if (!values_agree(central, local)) {
        ambiguous(listing, member.name, "its local and central headers disagree on what it holds");
    }
    if (member.size > 0 && (text_ends_with(member.name, "/") || S_ISDIR(central->mode))) {
        ambiguous(listing, member.name,
                  "this folder entry holds data, which most tools drop unread");
    }
    return member;
}

static bool take_entry(struct listing *listing, struct pool *pool, const struct zip_header *central,
                       struct extents *extents)
{
    AUTO_POOL scratch = {0};
    struct zip_header local;
    if (!zip_read_local(&scratch, listing->source, central->local_offset, &local)) {
        collector_add(&listing->findings, RULE_ARCHIVE_DAMAGED, name_of(central),
                      "there is no local header where the central directory says");
        return budget_charge_entry(listing->blank_sink.budget);
    }
    struct member member = describe(listing, central, &local);
    int64_t end = central->local_offset + local.length + central->packed_size;
    int64_t descriptor =
        local.flags & ZIP_DESCRIPTOR ? match_descriptor(listing->source, end, central) : 0;
    if (descriptor < 0) {
        ambiguous(listing, member.name, "its data descriptor and central header disagree");
    }
    LIST_ADD(
        pool, extents,
        (struct extent){central->local_offset, end + MAX(descriptor, 0), listing->members.count});
    return listing_add(listing, member);
}

static bool take_entries(struct listing *listing, struct pool *pool,
                         const struct zip_directory *directory, struct extents *extents)
{
    uint64_t count = 0;
    int64_t at = directory->start;
    for (struct zip_header central; at < directory->start + directory->size; at += central.length) {
        AUTO_POOL scratch = {0};
        if (!zip_read_central(&scratch, listing->source, directory, at, &central)) {
            collector_add(&listing->findings, RULE_ARCHIVE_DAMAGED, NULL,
                          "its central directory is corrupt");
            return true;
        }
        if (!take_entry(listing, pool, &central, extents)) {
            return false;
        }
        listing_add_field(listing, at + central.length - central.comment_size, at + central.length);
        count++;
    }
    /* Without ZIP64, some tools let the count wrap. */
    if (at != directory->start + directory->size ||
        (count != directory->entry_count && (count & 0xffff) != directory->entry_count)) {
        ambiguous(listing, NULL, "its end record and central directory disagree on the entries");
    }
    return true;
}

static void account_for_gap(struct listing *listing, int64_t from, int64_t to)
{
    struct source gap = source_part(listing->source, from, to - from);
    struct zip_span other;
    /* A program in front may well hold the signature, as a constant. */
    bool hides_entries = from > 0 ? source_find(gap, 0, "PK\3\4") < gap.size
                                  : catalog_container(gap) == CONTAINER_ZIP ||
                                        (zip_find(gap, &other) && other.end == gap.size);
    if (hides_entries) {
        ambiguous(listing, NULL, "it holds entries that its central directory does not list");
    }
    /* A hidden entry is no zip on its own, and opening it as one would only call it damaged. */
    if (!hides_entries || zip_find(gap, &other)) {
        listing_add_leftover(listing, from == 0 ? MEMBER_PREFIX : MEMBER_GAP, from, to);
    }
}

static int compare_extents(const void *left, const void *right)
{
    const struct extent *a = left;
    const struct extent *b = right;
    return a->start != b->start ? (a->start > b->start) - (a->start < b->start)
                                : (a->member > b->member) - (a->member < b->member);
}

/*
 * Some writers state a deflate stream a few bytes too long. Those are cut off, and the stream must
 * then end within its own bytes, so that nothing is shared.
 */
static void trim_overrun(struct member *member, struct extent *extent, int64_t next_start)
{
    enum {
        METHOD_DEFLATE = 8,
        LONGEST_OVERRUN = 4
    };
    int64_t overrun = extent->end - next_start;
    if (overrun > 0 && overrun <= MIN(LONGEST_OVERRUN, member->data.size) &&
        member->zip.method == METHOD_DEFLATE && !(member->zip.flags & ZIP_DESCRIPTOR)) {
        member->data.size -= overrun;
        extent->end = next_start;
    }
}

static void account_for_bytes(struct listing *listing, const struct zip_directory *directory,
                              struct extents *extents)
{
    int64_t covered_to = 0;
    bool is_reported = false;
    LIST_SORT(extents, compare_extents);
    LIST_EACH(extent, extents) {
        struct member *member = &listing->members.items[extent->member];
        trim_overrun(member, extent,
                     extent < LIST_LAST(extents) ? extent[1].start : directory->start);
        if (extent->start < covered_to || extent->end > directory->start) {
            if (!is_reported) {
                collector_add(&listing->findings, RULE_ARCHIVE_OVERLAP, member->name, NULL);
            }
            is_reported = true;
            member->packing = PACKING_NONE;
            continue;
        }
        if (extent->start > covered_to) {
            account_for_gap(listing, covered_to, extent->start);
        }
        covered_to = extent->end;
    }
    if (directory->start > covered_to) {
        account_for_gap(listing, covered_to, directory->start);
    }
}

/* A link's target is its content. */
static void read_targets(struct listing *listing)
{
    LIST_EACH(member, &listing->members) {
        if (member->kind != MEMBER_SYMLINK) {
            continue;
        }
        AUTO_BUFFER target = {0};
        if (member->packing == PACKING_ZIP) {
            member->data = zip_unpack(listing, member);
            member->packing = PACKING_SPOOLED;
            source_append(member->data, 0, LONGEST_TARGET, &target);
        }
        member->target = pool_text(listing->pool, buffer_text(&target));
        if (member->packing == PACKING_SPOOLED &&
            (int64_t)strlen(member->target) < member->data.size) {
            ambiguous(listing, member->name, "this link's target is too long, or holds a NUL");
        }
    }
}

void zip_list(struct listing *listing)
{
    AUTO_POOL pool = {0};
    struct zip_directory directory;
    struct extents extents = {0};
    if (!zip_locate(listing->source, &directory)) {
        collector_add(&listing->findings, RULE_ARCHIVE_DAMAGED, NULL,
                      "it has no central directory, so it is probably cut short");
        return;
    }
    if (directory.is_split) {
        collector_add(&listing->findings, RULE_ARCHIVE_UNSUPPORTED, NULL,
                      "it is one part of a split zip, so its content was not checked");
        return;
    }
    if (directory.problem) {
        ambiguous(listing, NULL, directory.problem);
    }
    if (take_entries(listing, &pool, &directory, &extents)) {
        account_for_bytes(listing, &directory, &extents);
        read_targets(listing);
        listing_add_field(listing, directory.comment_at, directory.end);
        listing_end_at(listing, directory.end);
    }
}
