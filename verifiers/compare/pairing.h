/* Which file of the old side is which of the new, when their names may differ by a version. */
#pragma once

#include "base/data/list.h"

struct named {
    const char *name;
    int64_t size;
    const void *item; /* the caller's */
};

struct named_list {
    LIST_OF(struct named);
};

/* One of them is NULL for a file that was added or removed. */
struct match {
    const void *before;
    const void *after;
};

struct matches {
    LIST_OF(struct match);
};

/*
 * Every item is in one match. The same names pair first, in their order. Then names that are the
 * same but for versions, and among several of those the nearest in size.
 */
struct matches pair_names(struct pool *pool, const struct named_list *before,
                          const struct named_list *after);

/* Without a leading "./". */
const char *name_plain(const char *name);
/* By its extension, which pairing overlooks. */
bool name_is_compressed(const char *name);
/* With a mark for each version, build number and hash, and without a compression's extension. */
const char *name_without_versions(struct pool *pool, const char *name);
