/*
 * Writing a tarball's members under their names, which happens nowhere else. Owners, devices and
 * setuid bits are dropped. Links are followed as they will be in the sandbox: inside the root.
 */
#pragma once

#include "base/data/digest.h"
#include "base/data/pool.h"

struct allowance {
    int64_t entries;
    int64_t bytes;
};

/* A layer can also delete what is in the root already. Uses up `allowance`. */
bool tarball_unpack(int fd, int root_fd, bool is_layer, struct allowance *allowance,
                    struct error *err);

/* The digest of the tar inside any compression. */
bool tarball_digest(int fd, struct digest *out, struct error *err);

/* `path` with every link followed, relative to the root. NULL, with errno, if one leads nowhere. */
const char *root_resolve(struct pool *pool, int root_fd, const char *path);
