#include "store/node/images.h"

#include "base/os/fd.h"
#include "base/os/folder.h"
#include "store/node/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *path_of(const struct node_folder *node, struct pool *pool,
                           const struct digest *digest)
{
    /* A folder named by the digest alone is an older Holdgate's, and holds only a root. */
    return pool_format(pool, "%s/%s/%s.2", node->path, node->images, digest->hex);
}

const char *images_find(const struct node_folder *node, struct pool *pool,
                        const struct digest *digest)
{
    const char *path = path_of(node, pool, digest);
    return access(path, F_OK) == 0 ? path : NULL;
}

bool images_adopt(const struct node_folder *node, const struct digest *digest, const char *folder,
                  struct error *err)
{
    AUTO_POOL pool = {0};
    /* If another run has got there first, its copy is as good as ours. */
    return (folder_make(node->dir_fd, node->images, S_IRWXU) && syncfs(node->dir_fd) == 0 &&
            (rename(folder, path_of(node, &pool, digest)) == 0 || errno == ENOTEMPTY ||
             errno == EEXIST)) ||
           error_errno(err, "cannot cache the image in %s", node->path);
}

bool images_list(const struct node_folder *node, struct pool *pool, struct texts *out,
                 struct error *err)
{
    AUTO_CLOSE int fd = folder_open(node->dir_fd, node->images);
    return (fd >= 0 ? folder_list(pool, fd, out) : errno == ENOENT) ||
           error_errno(err, "cannot list the images in %s", node->path);
}

bool images_discard(const struct node_folder *node, const char *name, struct error *err)
{
    AUTO_POOL pool = {0};
    const char *cached = pool_format(&pool, "%s/%s", node->images, name);
    const char *discarded = pool_format(&pool, "work/%s", name);
    return (tree_remove(node->dir_fd, discarded) &&
            (renameat(node->dir_fd, cached, node->dir_fd, discarded) == 0 || errno == ENOENT)) ||
           error_errno(err, "cannot remove the image %s from %s", name, node->path);
}
