/* Keeping, reading and deleting blobs, wherever they are. */
#include "base/os/fd.h"
#include "base/os/folder.h"
#include "store/blobs/place.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

bool blobs_sync(const struct blobs *blobs, struct pool *pool, const struct digests *digests,
                struct sized_blobs *out, struct error *err)
{
    AUTO_POOL scratch = {0};
    struct texts names = {0};
    struct map is_staged = {0};
    /* Most that a run names were kept by an earlier step, or an earlier run. */
    if (!folder_list(&scratch, blobs->workspace->fd, &names)) {
        return error_errno(err, "cannot read %s", blobs->workspace->path);
    }
    LIST_EACH(name, &names) {
        map_put(&scratch, &is_staged, *name, name);
    }
    LIST_EACH(digest, digests) {
        struct stat status;
        if (!map_get(&is_staged, digest->hex)) {
            continue;
        }
        if (fstatat(blobs->workspace->fd, digest->hex, &status, 0) == 0) {
            LIST_ADD(pool, out, (struct sized_blob){*digest, status.st_size});
        } else if (errno != ENOENT) {
            return error_errno(err, "cannot read %s", blobs->workspace->path);
        }
    }
    return blobs->store->blobs->driver->sync(blobs, pool, out, err);
}

bool blobs_keep(const struct blobs *blobs, const struct sized_blobs *synced, struct error *err)
{
    return blobs->store->blobs->driver->keep(blobs, synced, err);
}

void blobs_committed(const struct blobs *blobs, const struct sized_blobs *kept)
{
    blob_unpin_shards(blobs);
    if (blobs->store->is_shared) {
        blobs->store->blobs->driver->settle(blobs, kept);
    }
}

bool blobs_fetch(const struct store *store, const struct digests *digests, struct error *err)
{
    return !store || !store->is_shared || store->blobs->driver->fetch(store, digests, err);
}

bool blobs_fetch_files(const struct store *store, const struct artifacts *files, struct error *err)
{
    AUTO_POOL pool = {0};
    struct digests digests = {0};
    LIST_EACH(file, files) {
        if (artifact_has_bytes(file)) {
            LIST_ADD(&pool, &digests, file->sha256);
        }
    }
    return blobs_fetch(store, &digests, err);
}

bool blobs_list(const struct store *store, struct pool *pool, struct sized_blobs *out,
                struct error *err)
{
    return store->blobs->driver->list(store, pool, out, err);
}

bool blobs_delete(const struct store *store, const struct digest *digest, bool *out_is_gone,
                  struct error *err)
{
    return store->blobs->driver->forget(store, digest, out_is_gone, err);
}

void blobs_free_deleted(const struct store *store)
{
    while (store->blobs->deleted_count > 0) {
        fd_close(&store->blobs->deleted_fds[--store->blobs->deleted_count]);
    }
}

bool blobs_purge(const struct store *store, struct error *err)
{
    return !store->is_shared || store->blobs->driver->purge(store, err);
}

void blobs_trim_cache(const struct store *store)
{
    if (store->is_shared) {
        store->blobs->driver->trim(store);
    }
}

bool blobs_open_unchecked(const struct blobs *blobs, const struct digest *digest, int *out_fd,
                          struct error *err)
{
    *out_fd = blobs->workspace ? openat(blobs->workspace->fd, digest->hex, BLOB_OPEN_FLAGS) : -1;
    return *out_fd >= 0 ||
           (blobs->store ? blobs->store->blobs->driver->open(blobs->store, digest, out_fd, err)
                         : error_errno(err, "cannot open the stored bytes of %s", digest->hex));
}

bool blobs_open(const struct blobs *blobs, const struct digest *digest, int *out_fd,
                struct error *err)
{
    return blobs_check(blobs, digest, err) && blobs_open_unchecked(blobs, digest, out_fd, err);
}

void blobs_distrust(const struct store *store, const struct digest *digest)
{
    if (store && store->is_shared) {
        unlinkat(store->blobs->dir_fd, blob_kept_path(digest).file, 0);
    }
}

static bool expect_digest(const struct blobs *blobs, const struct digest *found,
                          const struct digest *wanted, struct error *err)
{
    if (!digest_equal(found, wanted)) {
        blobs_distrust(blobs->store, wanted);
        return error_set(err, ERROR_SYSTEM, "the stored bytes of %s are damaged", wanted->hex);
    }
    blob_note_hashed(blobs, wanted);
    return true;
}

bool blobs_copy(const struct blobs *blobs, const struct digest *digest, int to_fd,
                struct error *err)
{
    AUTO_CLOSE int fd = -1;
    struct digest found;
    int64_t size = 0;
    return blobs_open_unchecked(blobs, digest, &fd, err) &&
           digest_copy(fd, to_fd, &found, &size, err) && expect_digest(blobs, &found, digest, err);
}

bool blobs_read(const struct blobs *blobs, const struct digest *digest, struct buffer *out,
                struct error *err)
{
    AUTO_CLOSE int fd = -1;
    if (!blobs_open_unchecked(blobs, digest, &fd, err)) {
        return false;
    }
    if (!fd_read_all(fd, SIZE_MAX, out)) {
        return error_errno(err, "cannot read the stored bytes of %s", digest->hex);
    }
    struct digest found = digest_of(buffer_text(out), out->size);
    return expect_digest(blobs, &found, digest, err);
}

bool blobs_link(const struct blobs *blobs, const struct digest *digest, int dir_fd,
                const char *name)
{
    if (!blobs->store || blob_is_staged(blobs, digest)) {
        return linkat(blobs->workspace->fd, digest->hex, dir_fd, name, 0) == 0;
    }
    return linkat(blobs->store->blobs->dir_fd, blob_kept_path(digest).file, dir_fd, name, 0) == 0;
}
