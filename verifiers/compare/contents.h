/* What one side of a comparison holds, within the policy's limits. */
#pragma once

#include "base/data/map.h"
#include "verifiers/compare/pairing.h"
#include "verifiers/formats/listing.h"

struct entry {
    struct listing *listing;
    const struct member *member;
    const char *fault; /* why not all of it can be read, if the listing tells */
};

/* A file, seen through its compression layers. */
struct contents {
    struct source bytes;
    bool is_archive;
    int64_t depth;             /* of its members */
    const char *fault;         /* why not all of it can be read, or NULL */
    struct named_list entries; /* of every layer. A folder is one only if it is empty. */
    struct map folders;        /* those that hold something */
};

/* `sink` names the spool and the budget. */
struct contents contents_open(struct pool *pool, struct sink sink, struct source file,
                              const char *name, int64_t depth);

/* Whether it is a folder that holds something here. Archivers differ on whether to list those. */
bool contents_implies(const struct contents *contents, const struct member *member);

/* Appends to the spool if need be. Returns why not all of it can be read, or NULL. */
const char *entry_unpack(struct pool *pool, const struct entry *entry, struct source *out);
