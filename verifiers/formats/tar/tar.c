/*
 * tar, in every dialect. A member can have its name and size in up to three headers, and tools
 * differ on which one wins. Libraries pick one silently; this reader is ours so that it can
 * compare.
 */
#include "verifiers/formats/listing.h"

#include "base/text/text.h"
#include "base/text/units.h"
#include "verifiers/formats/tar/header.h"
#include "verifiers/tree/names.h"

#include <string.h>

#define LARGEST_EXTENSION (16 * MIB)
#define LARGEST_USTAR_SIZE (8 * GIB - 1)

enum {
    LONGEST_NAME = 64 * 1024
};

/* One member's headers. */
struct entry {
    struct listing *listing;
    struct pool *scratch;
    int64_t start;
    int64_t offset; /* of the next block to read */
    struct tar_header header;
    struct pax pax;
    const char *long_name;
    const char *long_target;
    const char *acl_name; /* of Solaris's access list, which other tools unpack as a file */
    const char *problem;  /* the first way in which they disagree */
};

static void disagree(struct entry *entry, const char *problem)
{
    entry->problem = entry->problem ? entry->problem : problem;
}

static bool damaged(const struct entry *entry, const char *message)
{
    collector_add(&entry->listing->findings, RULE_ARCHIVE_DAMAGED, NULL, message);
    return false;
}

static void take_long_text(struct entry *entry, const char **slot, const char *text)
{
    if (*slot && !text_equal(*slot, text)) {
        disagree(entry, "two extended headers of one kind give it different names");
    }
    *slot = pool_text(entry->scratch, text);
}

/* Some tools apply a global header to every later member, and others ignore it. */
static bool take_global_header(struct entry *entry, const struct buffer *body)
{
    struct pax global = {0};
    bool is_valid = pax_parse(entry->scratch, buffer_text(body), body->size, &global);
    if (global.path || global.target || global.size || global.sparse_name || global.sparse_size) {
        collector_add(&entry->listing->findings, RULE_ARCHIVE_AMBIGUOUS, NULL,
                      "a global pax header sets a name or size, which only some tools apply");
        alias_check(&entry->listing->findings, "", global.path ? global.path : "", "global header");
    }
    return is_valid;
}

static bool take_extension(struct entry *entry, int64_t size)
{
    AUTO_BUFFER body = {0};
    source_append(entry->listing->source, entry->offset, (size_t)MIN(size, LARGEST_EXTENSION),
                  &body);
    entry->offset += roundup((int64_t)body.size, TAR_BLOCK_SIZE);
    if ((int64_t)body.size != size) {
        return damaged(entry, "an extended header is cut short, or absurdly long");
    }

    char type = entry->header.type;
    if (type == 'A') {
        const char *name = tar_header_name(entry->scratch, &entry->header);
        take_long_text(entry, &entry->acl_name, name);
        return true;
    }
    if (type == 'L' || type == 'K') {
        take_long_text(entry, type == 'L' ? &entry->long_name : &entry->long_target,
                       buffer_text(&body));
        return true;
    }
    bool is_valid = type == 'g'
                        ? take_global_header(entry, &body)
                        : pax_parse(entry->scratch, buffer_text(&body), body.size, &entry->pax);
    return is_valid || damaged(entry, "a pax header is malformed");
}

/* Reads up to and including the member's own header. */
static bool take_headers(struct entry *entry)
{
    for (;;) {
        if (!source_read_exact(entry->listing->source, entry->offset, &entry->header,
                               TAR_BLOCK_SIZE) ||
            !tar_header_is_valid(&entry->header)) {
            return damaged(entry, "a member's header is cut short or corrupt");
        }
        entry->offset += TAR_BLOCK_SIZE;
        char type = entry->header.type;
        if (type == '\0' || !strchr("ALKxXg", type)) {
            return true;
        }
        if (!take_extension(entry, tar_number(entry->header.size, sizeof(entry->header.size)))) {
            return false;
        }
        if (type == 'g' && !tar_has_header_at(entry->listing->source, entry->offset)) {
            return true; /* what git writes for an empty tree */
        }
    }
}

/* Picks the text that tools prefer, and holds the others against it. */
static const char *reconcile(struct entry *entry, const char *from_pax, const char *from_gnu,
                             const char *from_ustar, const char *problem)
{
    const char *chosen = from_pax ? from_pax : from_gnu ? from_gnu : from_ustar;
    if ((from_gnu && !names_agree(chosen, from_gnu)) ||
        (from_ustar[0] && !name_shortens_to(chosen, from_ustar))) {
        disagree(entry, problem);
    }
    return chosen;
}

static const char *name_of(struct entry *entry)
{
    const char *ustar = tar_header_name(entry->scratch, &entry->header);
    const char *name = reconcile(entry, entry->pax.path, entry->long_name, ustar,
                                 "its headers give it different names");
    const char *prefixed = tar_header_prefixed_name(entry->scratch, &entry->header);
    bool has_stray_prefix = !text_equal(prefixed, ustar) && name_leaves(prefixed);
    if ((entry->acl_name && !text_equal(entry->acl_name, ustar)) ||
        (entry->pax.sparse_name && !entry->pax.sparse_size)) {
        disagree(entry, "a header that only some tools know gives it another name");
    }
    const struct pair aliases[] = {
        {"pax header", entry->pax.path},
        {"GNU long name", entry->long_name},
        {"ustar header", text_starts_with(name, ustar) ? NULL : ustar},
        {"prefix field", has_stray_prefix ? prefixed : NULL},
    };
    /* A sparse file is stored under a made-up name on purpose. */
    name = entry->pax.sparse_name ? entry->pax.sparse_name : name;
    for (size_t i = 0; i < COUNT_OF(aliases); i++) {
        if (aliases[i].value) {
            alias_check(&entry->listing->findings, name, aliases[i].value, aliases[i].key);
        }
    }
    return pool_text(entry->listing->pool, name);
}

static const char *target_of(struct entry *entry)
{
    const char *ustar =
        pool_bytes(entry->scratch, entry->header.target, sizeof(entry->header.target));
    return pool_text(entry->listing->pool,
                     reconcile(entry, entry->pax.target, entry->long_target, ustar,
                               "its headers give it different targets"));
}

static int64_t stored_size_of(struct entry *entry)
{
    int64_t size = tar_number(entry->header.size, sizeof(entry->header.size));
    int64_t pax_size = size;
    if (entry->pax.size &&
        (!count_parse(entry->pax.size, &pax_size) || strchr(entry->pax.size, '_') ||
         (pax_size != size && pax_size <= LARGEST_USTAR_SIZE))) {
        disagree(entry,
                 "its pax and ustar headers give it different sizes, which can hide members");
    }
    return pax_size;
}

static enum member_kind kind_of(const struct entry *entry, const char *name, int64_t size)
{
    switch (entry->header.type) {
    case '1':
        return MEMBER_HARDLINK;
    case '2':
        return MEMBER_SYMLINK;
    case '3':
    case '4':
    case '6':
        return MEMBER_SPECIAL;
    case '5':
    case 'D':
        return MEMBER_FOLDER;
    default:
        return text_ends_with(name, "/") && size == 0 ? MEMBER_FOLDER : MEMBER_FILE;
    }
}

/*
 * Old tools wrote a size for folders and hard links, with no data after it. That is harmless
 * unless skipping so many bytes, as some readers do, also arrives at a header.
 */
static int64_t data_size_of(struct entry *entry, const struct member *member)
{
    int64_t skipped_to = entry->offset + roundup(member->size, TAR_BLOCK_SIZE);
    if (member->kind == MEMBER_FILE && text_ends_with(member->name, "/")) {
        disagree(entry, "it has a folder's name and a file's data");
    }
    if (member->kind == MEMBER_FILE || entry->header.type == 'D' || member->size == 0) {
        return member->size;
    }
    if (member->kind == MEMBER_SYMLINK || member->kind == MEMBER_SPECIAL ||
        tar_has_header_at(entry->listing->source, skipped_to)) {
        disagree(entry, "it is no file but has a size, which only some tools skip");
    }
    return 0;
}

/* Returns the size of the whole file, holes included, or -1 if it is not sparse. */
static int64_t take_sparse_map(struct entry *entry)
{
    int64_t size = -1;
    if (entry->header.type != 'S') {
        return entry->pax.sparse_size && !count_parse(entry->pax.sparse_size, &size) ? INT64_MAX
                                                                                     : size;
    }
    enum {
        EXTENDED_FLAG_AT = 504
    };
    for (char more = entry->header.gnu_sparse.is_extended; more; entry->offset += TAR_BLOCK_SIZE) {
        more = 0;
        source_read(entry->listing->source, entry->offset + EXTENDED_FLAG_AT, &more, 1);
    }
    return MAX(0, tar_number(entry->header.gnu_sparse.real_size, 12));
}

static bool take_data(struct entry *entry, struct member *member)
{
    struct source source = entry->listing->source;
    int64_t sparse_size = take_sparse_map(entry);
    int64_t size = data_size_of(entry, member);
    member->data = source_part(source, entry->offset, size);
    member->size = member->data.size;
    member->packing = member->kind == MEMBER_FILE || size > 0 ? PACKING_STORED : PACKING_NONE;
    entry->offset += roundup(size, TAR_BLOCK_SIZE);
    if (member->data.size < size) {
        return damaged(entry, "it ends in the middle of a member");
    }
    if (sparse_size >= 0 && member->kind == MEMBER_FILE) {
        member->packing = PACKING_SPARSE_TAR;
        member->data = source_part(source, entry->start, entry->offset - entry->start);
        member->size = sparse_size;
    }
    return true;
}

static bool take_member(struct listing *listing, int64_t *offset)
{
    AUTO_POOL scratch = {0};
    struct entry entry = {listing, &scratch, *offset, *offset};
    bool has_headers = take_headers(&entry);
    *offset = entry.offset;
    if (!has_headers || entry.header.type == 'g') {
        return has_headers;
    }

    struct member member = {.name = name_of(&entry), .size = stored_size_of(&entry)};
    member.kind = kind_of(&entry, member.name, member.size);
    if (member.kind == MEMBER_SYMLINK || member.kind == MEMBER_HARDLINK) {
        member.target = target_of(&entry);
    }
    int64_t mode = tar_number(entry.header.mode, sizeof(entry.header.mode));
    if ((member.kind == MEMBER_FILE || member.kind == MEMBER_HARDLINK) && mode >= 0) {
        member_set_mode(&member, (unsigned)mode);
    }
    if (strlen(member.name) > LONGEST_NAME ||
        (member.target && strlen(member.target) > LONGEST_NAME)) {
        return damaged(&entry, "a member's name or target is over 65,536 bytes long");
    }

    bool is_whole = take_data(&entry, &member);
    if (entry.problem || entry.pax.contradicts_itself) {
        collector_add(&listing->findings, RULE_ARCHIVE_AMBIGUOUS, member.name,
                      entry.problem ? entry.problem : "its pax records contradict one another");
    }
    *offset = entry.offset;
    return listing_add(listing, member) && is_whole;
}

/* Some writers fill up their last record with what the one before it left in their buffer. */
static bool is_stale_padding(struct source source, int64_t from)
{
    enum {
        RECORD_SIZE = 20 * TAR_BLOCK_SIZE
    };
    uint8_t records[2 * RECORD_SIZE];
    int64_t size = source.size - from;
    const uint8_t *end = records + sizeof(records);
    return source.size % RECORD_SIZE == 0 && size < RECORD_SIZE &&
           source_read_exact(source, source.size - (int64_t)sizeof(records), records,
                             sizeof(records)) &&
           memcmp(end - size, end - size - RECORD_SIZE, (size_t)size) == 0;
}

/* Returns where to go on reading. */
static int64_t pass_end_marker(struct listing *listing, int64_t offset)
{
    int64_t next = source_skip_zeros(listing->source, offset) / TAR_BLOCK_SIZE * TAR_BLOCK_SIZE;
    if (is_stale_padding(listing->source, next)) {
        return listing->source.size;
    }
    if (!tar_has_header_at(listing->source, next)) {
        listing_end_at(listing, offset);
        return listing->source.size;
    }
    collector_add(&listing->findings, RULE_ARCHIVE_AMBIGUOUS, NULL,
                  "there are members after its end marker, which only some tools unpack");
    return next;
}

/* GNU tar goes on at the next sound header, so what lies beyond the damage counts too. */
static int64_t pass_damage(struct listing *listing, int64_t offset)
{
    int64_t next = offset;
    while (next < listing->source.size && !tar_has_header_at(listing->source, next)) {
        next += TAR_BLOCK_SIZE;
    }
    listing_add_leftover(listing, MEMBER_GAP, offset, next);
    return next;
}

void tar_list(struct listing *listing)
{
    struct source source = listing->source;
    listing->end = source.size;
    for (int64_t offset = 0; offset < source.size && !listing->blank_sink.budget->is_spent;) {
        struct source block = source_part(source, offset, TAR_BLOCK_SIZE);
        if (source_skip_zeros(block, 0) == block.size) {
            offset = pass_end_marker(listing, offset);
        } else if (!take_member(listing, &offset)) {
            offset = pass_damage(listing, offset);
        }
    }
}
