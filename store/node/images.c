#include "store/node/images.h"

#include "base/os/fd.h"
#include "base/os/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *path_of(const struct store *store, struct pool *pool,
                           const struct digest *digest)
{
    return pool_format(pool, "%s/images/%s", store->path, digest->hex);
}

const char *images_find(const struct store *store, struct pool *pool, const struct digest *digest)
{
    const char *path = path_of(store, pool, digest);
    return access(path, F_OK) == 0 ? path : NULL;
}

bool images_adopt(const struct store *store, const struct digest *digest, const char *folder,
                  struct error *err)
{
    AUTO_POOL pool = {0};
    /* If another run has got there first, its copy is as good as ours. */
    return (folder_make(store->dir_fd, "images", S_IRWXU) && syncfs(store->dir_fd) == 0 &&
            (rename(folder, path_of(store, &pool, digest)) == 0 || errno == ENOTEMPTY ||
             errno == EEXIST)) ||
           error_errno(err, "cannot cache the image in %s", store->path);
}

bool images_list(const struct store *store, struct pool *pool, struct texts *out, struct error *err)
{
    AUTO_CLOSE int fd = folder_open(store->dir_fd, "images");
    return (fd >= 0 ? folder_list(pool, fd, out) : errno == ENOENT) ||
           error_errno(err, "cannot list the images in %s", store->path);
}

bool images_discard(const struct store *store, const char *name, struct error *err)
{
    AUTO_POOL pool = {0};
    const char *cached = pool_format(&pool, "images/%s", name);
    const char *discarded = pool_format(&pool, "work/%s", name);
    return (tree_remove(store->dir_fd, discarded) &&
            (renameat(store->dir_fd, cached, store->dir_fd, discarded) == 0 || errno == ENOENT)) ||
           error_errno(err, "cannot remove the image %s from %s", name, store->path);
}
