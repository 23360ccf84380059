/* An artifact and all the files in it, at every depth, opened as `diff` opens them. */
#pragma once

#include "base/data/list.h"
#include "verifiers/archive/spool.h"

struct item {
    const char *path;   /* app.tgz!/package/index.js */
    const char *name;   /* package/index.js; for the artifact itself, its path */
    const char *target; /* of a link, from the top of its archive; it has no bytes */
    struct source bytes;
    const char *fault; /* why not all of it can be read, or NULL */
    bool is_cut_short; /* so not even its bytes are known */
    bool is_archive;
    bool is_executable;
    bool is_setuid;
};

/* The first is the artifact. */
struct inventory {
    LIST_OF(struct item);
    int64_t size; /* unpacked */
};

/* The items' bytes are ranges of the artifact's and of the spool, which is appended to. */
struct inventory inventory_take(struct pool *pool, struct spool *spool, struct item artifact);

bool items_have_same_bytes(const struct item *left, const struct item *right);
/* Appends it as UTF-8. False for a link, and for what is too large to be a script or manifest. */
bool item_read_text(const struct item *item, struct buffer *out);
