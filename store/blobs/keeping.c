/* Moving staged bytes into the store, durably. */
#include "base/os/fd.h"
#include "base/os/folder.h"
#include "store/blobs/place.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool sync_staged(const struct blobs *blobs, const struct digest *digest)
{
    AUTO_CLOSE int fd = openat(blobs->workspace->fd, digest->hex, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && fsync(fd) == 0;
}

/* This replaces a blob that is there already, which fixes one that has been damaged. */
static bool move_to_store(const struct blobs *blobs, const struct digest *digest)
{
    struct blob_path path = blob_kept_path(digest);
    return renameat(blobs->workspace->fd, digest->hex, blobs->store->blobs->dir_fd, path.file) ==
               0 ||
           (errno == ENOENT && !blob_is_staged(blobs, digest));
}

bool blobs_sync(const struct blobs *blobs, struct pool *pool, const struct digests *digests,
                struct sized_blobs *out, struct error *err)
{
    int64_t total_size = 0;
    LIST_EACH(digest, digests) {
        struct stat status;
        if (fstatat(blobs->workspace->fd, digest->hex, &status, 0) == 0) {
            LIST_ADD(pool, out, (struct sized_blob){*digest, status.st_size});
            total_size += status.st_size;
        } else if (errno != ENOENT) {
            return error_errno(err, "cannot read %s", blobs->workspace->path);
        }
    }
    if (sync_is_cheaper_at_once(out->count, total_size)) {
        return syncfs(blobs->store->blobs->dir_fd) == 0 || blob_cannot_write(blobs->store, err);
    }
    LIST_EACH(blob, out) {
        if (!sync_staged(blobs, &blob->sha256)) {
            return blob_cannot_write(blobs->store, err);
        }
    }
    return true;
}

/* The order matters: the names, then the folders that hold the names, each once. */
bool blobs_keep(const struct blobs *blobs, const struct sized_blobs *synced, struct error *err)
{
    AUTO_POOL pool = {0};
    const struct store *store = blobs->store;
    struct texts folders = {0};
    bool ok = true;
    LIST_EACH(blob, synced) {
        struct blob_path path = blob_kept_path(&blob->sha256);
        if (!texts_have(&folders, path.folder)) {
            LIST_ADD(&pool, &folders, pool_text(&pool, path.folder));
            ok =
                ok && (mkdirat(store->blobs->dir_fd, path.folder, S_IRWXU) == 0 || errno == EEXIST);
        }
        ok = ok && move_to_store(blobs, &blob->sha256);
    }
    if (sync_is_cheaper_at_once(folders.count, 0)) {
        return (ok && syncfs(store->blobs->dir_fd) == 0) || blob_cannot_write(store, err);
    }
    LIST_EACH(folder, &folders) {
        ok = ok && folder_sync(store->blobs->dir_fd, *folder);
    }
    return (ok && (synced->count == 0 || folder_sync(store->blobs->dir_fd, "blobs"))) ||
           blob_cannot_write(store, err);
}
