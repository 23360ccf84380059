/* Blobs as files in the store's folder. */
#include "base/os/folder.h"
#include "base/os/fd.h"
#include "store/blobs/place.h"
#include "store/ledger/lease.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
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

static bool sync_all(const struct blobs *blobs, UNUSED struct pool *pool,
                     struct sized_blobs *staged, struct error *err)
{
    int64_t total_size = 0;
    LIST_EACH(blob, staged) {
        total_size += blob->size;
    }
    if (sync_is_cheaper_at_once(staged->count, total_size)) {
        return syncfs(blobs->store->blobs->dir_fd) == 0 || blob_cannot_write(blobs->store, err);
    }
    LIST_EACH(blob, staged) {
        if (!sync_staged(blobs, &blob->sha256)) {
            return blob_cannot_write(blobs->store, err);
        }
    }
    return true;
}

/* The order matters: the names, then the folders that hold the names, each once. */
static bool keep(const struct blobs *blobs, const struct sized_blobs *synced, struct error *err)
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

static bool open_blob(const struct store *store, const struct digest *digest, int *out_fd,
                      struct error *err)
{
    *out_fd = openat(store->blobs->dir_fd, blob_kept_path(digest).file, BLOB_OPEN_FLAGS);
    return *out_fd >= 0 || error_errno(err, "cannot open the stored bytes of %s", digest->hex);
}

/* A folder that is not there holds no blobs, and a name that we would not give is not ours. */
static bool list_folder(const struct store *store, struct pool *pool, unsigned first_byte,
                        struct sized_blobs *out)
{
    AUTO_POOL scratch = {0};
    const char *folder = pool_format(&scratch, "blobs/%02x", first_byte);
    AUTO_CLOSE int fd = folder_open(store->blobs->dir_fd, folder);
    struct texts names = {0};
    if (fd < 0 || !folder_list(&scratch, fd, &names)) {
        return errno == ENOENT;
    }
    LIST_EACH(name, &names) {
        struct digest digest;
        struct stat status;
        if (digest_parse(*name, &digest) && strcmp(blob_kept_path(&digest).folder, folder) == 0 &&
            fstatat(fd, digest.hex, &status, AT_SYMLINK_NOFOLLOW) == 0) {
            LIST_ADD(pool, out, (struct sized_blob){digest, status.st_size});
        }
    }
    return true;
}

static bool list(const struct store *store, struct pool *pool, struct sized_blobs *out,
                 struct error *err)
{
    for (unsigned first_byte = 0; first_byte <= UINT8_MAX; first_byte++) {
        if (!list_folder(store, pool, first_byte, out)) {
            return error_errno(err, "cannot list the blobs in %s", store->blobs->path);
        }
    }
    return true;
}

static bool forget(const struct store *store, const struct digest *digest, bool *out_is_gone,
                   struct error *err)
{
    struct blob_path path = blob_kept_path(digest);
    *out_is_gone = !lease_is_pinned(store->ledger, path.folder);
    return !*out_is_gone || unlinkat(store->blobs->dir_fd, path.file, 0) == 0 || errno == ENOENT ||
           blob_cannot_write(store, err);
}

const struct blob_driver folder_blobs = {sync_all, keep, open_blob, list, forget};
