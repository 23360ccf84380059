/* A member of an archive or folder, as its headers describe it. */
#pragma once

#include "base/data/list.h"
#include "verifiers/content/sample.h"

enum member_kind {
    MEMBER_FILE,
    MEMBER_FOLDER,
    MEMBER_SYMLINK,
    MEMBER_HARDLINK,
    MEMBER_SPECIAL,
    /* Bytes with no place in the tree. Their names are ours, or NULL for a compression layer. */
    MEMBER_LAYER,
    MEMBER_PREFIX,
    MEMBER_GAP,
    MEMBER_TAIL,
    /* What a file decodes to. */
    MEMBER_ATTACHMENT, /* with the name that the file gives it */
    MEMBER_PART,
    MEMBER_GUESS, /* only the look of the bytes said that they were encoded */
};

/* What the files around a member make of it. */
enum place {
    PLACE_PLAIN,
    PLACE_INSTALLED, /* it belongs to an installed package */
    PLACE_FIXTURE,   /* and lies among that package's tests or examples */
    PLACE_LAYER,     /* of a saved container image */
};

/* How `data` becomes the member's content. */
enum packing {
    PACKING_NONE, /* it has no content, or none that can be read */
    PACKING_STORED,
    PACKING_SPOOLED, /* stored, and charged for already */
    PACKING_ZIP,
    PACKING_SPARSE_TAR,
};

struct member {
    const char *name;
    const char *target; /* of a link */
    enum member_kind kind;
    enum packing packing;
    struct source data;
    int64_t size; /* of the content, as declared */
    bool is_setuid;
    bool is_executable;
    enum place place;
    bool is_mixture; /* of many values or parts, so its first bytes say nothing of the rest */

    struct {
        uint16_t method;
        uint16_t flags;
        uint32_t crc;
        uint32_t header_size; /* the local header lies just before `data` */
    } zip;

    /* Set by the tree's check, on files that share a name. The walk compares their contents. */
    struct digest *shared_name_content;
};

struct members {
    LIST_OF(struct member);
};

static inline bool member_is_named(const struct member *member)
{
    return member->kind < MEMBER_LAYER;
}
