/* The files of a saved container image, from a tarball or a folder, each read once. */
#pragma once

#include "package.h"

struct image_part {
    const char *name;
    const char *target; /* the part that a link leads to, or NULL */
    uint64_t size;
    struct member_hex sha256;
    struct member_hex unpacked_sha256; /* inside any compression; empty if that is damaged */
    struct buffer text;                /* of what could be a JSON document */
};

struct image_parts {
    struct image_part *items;
    size_t count;
    size_t capacity;
    struct pool pool;
};

/* These two report what they cannot read. `folder` ends with a slash, or is empty. */
bool image_parts_from_tarball(const struct package *package, struct image_parts *out);
bool image_parts_from_folder(const struct package *package, const char *folder,
                             struct image_parts *out);
void image_parts_free(struct image_parts *parts);

/* Follows links. NULL if there is none. */
const struct image_part *image_parts_find(const struct image_parts *parts, const char *name);
