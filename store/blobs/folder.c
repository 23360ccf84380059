/* Blobs as files in the store's folder. */
#include "base/os/folder.h"
#include "base/os/fd.h"
#include "base/os/parallel.h"
#include "store/blobs/place.h"
#include "store/ledger/lease.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct syncing {
    int dir_fd;
    const struct texts *paths;
    atomic_int errnum;
};

static void sync_one(void *context, UNUSED size_t thread, size_t index)
{
    struct syncing *self = context;
    AUTO_CLOSE int fd = openat(self->dir_fd, self->paths->items[index], O_RDONLY | O_CLOEXEC);
    if (fd < 0 || fsync(fd) != 0) {
        self->errnum = errno;
    }
}

/*
 * Side by side, since each mostly waits for the disk, and one flush of its cache serves them all.
 */
static bool sync_each(int dir_fd, const struct texts *paths)
{
    struct syncing syncing = {dir_fd, paths};
    parallel_for(paths->count, MOST_THREADS, sync_one, &syncing);
    errno = syncing.errnum;
    return errno == 0;
}

/* This replaces a blob that is there already, which fixes one that has been damaged. */
static bool move_to_store(const struct blobs *blobs, const struct digest *digest)
{
    struct blob_path path = blob_kept_path(digest);
    return renameat(blobs->workspace->fd, digest->hex, blobs->store->blobs->dir_fd, path.file) ==
               0 ||
           (errno == ENOENT && !blob_is_staged(blobs, digest));
}

/* Shards are never removed, so this need not wait for the ledger's lock, or hold it. */
static bool make_shards(int dir_fd, const struct sized_blobs *staged)
{
    bool is_made[UINT8_MAX + 1] = {0};
    LIST_EACH(blob, staged) {
        int shard = blob_shard(&blob->sha256);
        if (!is_made[shard] &&
            !folder_make(dir_fd, blob_kept_path(&blob->sha256).folder, S_IRWXU)) {
            return false;
        }
        is_made[shard] = true;
    }
    return true;
}

static bool sync_all(const struct blobs *blobs, struct pool *pool, struct sized_blobs *staged,
                     struct error *err)
{
    struct texts names = {0};
    int64_t total_size = 0;
    LIST_EACH(blob, staged) {
        LIST_ADD(pool, &names, blob->sha256.hex);
        total_size += blob->size;
    }
    if (!make_shards(blobs->store->blobs->dir_fd, staged)) {
        return blob_cannot_write(blobs->store, err);
    }
    if (sync_is_cheaper_at_once(staged->count, total_size)) {
        return syncfs(blobs->store->blobs->dir_fd) == 0 || blob_cannot_write(blobs->store, err);
    }
    return staged->count == 0 ||
           (sync_each(blobs->workspace->fd, &names) &&
            folder_sync(blobs->store->blobs->dir_fd, "blobs")) ||
           blob_cannot_write(blobs->store, err);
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
        }
        ok = ok && move_to_store(blobs, &blob->sha256);
    }
    if (sync_is_cheaper_at_once(folders.count, 0)) {
        return (ok && syncfs(store->blobs->dir_fd) == 0) || blob_cannot_write(store, err);
    }
    return (ok && sync_each(store->blobs->dir_fd, &folders)) || blob_cannot_write(store, err);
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
    struct blob_store *self = store->blobs;
    if (*out_is_gone && self->deleted_count < COUNT_OF(self->deleted_fds)) {
        self->deleted_fds[self->deleted_count++] =
            openat(self->dir_fd, path.file, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    }
    return !*out_is_gone || unlinkat(self->dir_fd, path.file, 0) == 0 || errno == ENOENT ||
           blob_cannot_write(store, err);
}

const struct blob_driver folder_blobs = {sync_all, keep, open_blob, list, forget};
