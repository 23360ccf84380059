/*
 * ar: Debian packages and static libraries. libarchive refuses the name tables that Microsoft's
 * tools write, and copies members that can be checked where they lie, so this reader is ours.
 */
#include "verifiers/formats/listing.h"

#include "base/text/path.h"
#include "base/text/text.h"
#include "base/text/units.h"

#include <stdlib.h>
#include <string.h>

enum {
    SIGNATURE_SIZE = 8,
    LONGEST_NAME = 4096
};

struct ar_header {
    char name[16];
    char modified[12];
    char owner[6];
    char group[6];
    char mode[8];
    char size[10];
    char end[2];
};

static char *trimmed(struct pool *pool, const char *field, size_t size)
{
    while (size > 0 && field[size - 1] == ' ') {
        size--;
    }
    return pool_bytes(pool, field, size);
}

static char *read_name(struct pool *pool, struct source from)
{
    char name[LONGEST_NAME + 1];
    char *copy = pool_bytes(pool, name, source_read(from, 0, name, sizeof(name)));
    copy[strcspn(copy, "\n")] = '\0';
    return copy;
}

/* A long name is in a table (GNU, Microsoft) or in front of the data (BSD). NULL if too long. */
static const char *take_name(struct pool *pool, char *name, struct source table,
                             struct source *data)
{
    int64_t number = 0;
    if (name[0] == '/' && count_parse(name + 1, &number)) {
        name = read_name(pool, source_part(table, number, LONGEST_NAME + 1));
    } else if (text_starts_with(name, "#1/") && count_parse(name + 3, &number)) {
        name = read_name(pool, source_part(*data, 0, number));
        *data = source_part(*data, number, INT64_MAX);
    }
    if (strlen(name) > LONGEST_NAME) {
        return NULL;
    }
    if (text_ends_with(name, "/")) {
        name[strlen(name) - 1] = '\0';
    }
    /* Microsoft's linker notes where each object was built, and nothing unpacks it there. */
    const char *backslash = strrchr(name, '\\');
    return backslash && text_is_one_of(path_extension(name), "obj res") ? backslash + 1 : name;
}

/* Returns the offset of the next header, or -1 if there is no whole member at `offset`. */
static int64_t take_member(struct listing *listing, int64_t offset, struct source *name_table)
{
    AUTO_POOL scratch = {0};
    struct ar_header header;
    int64_t size = 0;
    int64_t data_at = offset + (int64_t)sizeof(header);
    if (!source_read_exact(listing->source, offset, &header, sizeof(header)) ||
        memcmp(header.end, "`\n", 2) != 0 ||
        !count_parse(trimmed(&scratch, header.size, sizeof(header.size)), &size) ||
        size > listing->source.size - data_at) {
        return -1;
    }

    struct member member = {.packing = PACKING_STORED};
    member.data = source_part(listing->source, data_at, size);
    char *name = trimmed(listing->pool, header.name, sizeof(header.name));
    if (text_is_one_of(name, "/ // /SYM64/ /<ECSYMBOLS>/")) {
        *name_table = text_equal(name, "//") ? member.data : *name_table;
        listing_add_leftover(listing, MEMBER_GAP, data_at, data_at + size);
    } else {
        const char *mode = trimmed(&scratch, header.mode, sizeof(header.mode));
        member.name = take_name(listing->pool, name, *name_table, &member.data);
        member.size = member.data.size;
        member_set_mode(&member, (unsigned)strtoul(mode, NULL, 8));
        if (member.name) {
            listing_add(listing, member);
        } else {
            collector_add(&listing->findings, RULE_ARCHIVE_DAMAGED, NULL,
                          "a member's name is over 4,096 bytes long");
        }
    }
    return data_at + size + size % 2;
}

void ar_list(struct listing *listing)
{
    struct source name_table = {0};
    int64_t offset = SIGNATURE_SIZE;
    while (offset < listing->source.size && !listing->blank_sink.budget->is_spent) {
        int64_t next = take_member(listing, offset, &name_table);
        if (next < 0) {
            collector_add(&listing->findings, RULE_ARCHIVE_DAMAGED, NULL,
                          "a member is cut short, or its header is corrupt");
            break;
        }
        offset = next;
    }
    listing_end_at(listing, offset);
}
