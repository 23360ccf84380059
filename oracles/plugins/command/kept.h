/* The files that the program left in its folder. */
#pragma once

#include "base/data/buffer.h"
#include "base/text/glob.h"

#include <holdgate/oracle.h>

struct kept {
    const char *folder;
    struct texts names; /* of regular files, sorted */
};

/* Finds those that match a glob, and follows no link. Fails through errno. */
bool kept_find(struct pool *pool, const char *folder, const struct globs *globs, struct kept *out);
bool kept_has(const struct kept *kept, const struct glob *glob);
/* Fails through errno, which is EFBIG beyond `limit` bytes. */
bool kept_read(const struct kept *kept, const char *name, size_t limit, struct buffer *out);
/* Attaches all of them. One that cannot be is an UNKNOWN finding. */
void kept_attach(const holdgate_call *call, const struct kept *kept);
