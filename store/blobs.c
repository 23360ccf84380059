#include "store/blobs.h"

#include "base/os/fd.h"
#include "base/os/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/*
 * Jobs and oracles see these very inodes, through read-only mounts or Landlock. The job's user has
 * to be able to read them, and `cp` should not make read-only copies. The folders above are
 * private.
 */
enum {
    BLOB_MODE = 0644
};
/* Past this many blobs, syncing the whole file system costs less than syncing each. */
enum {
    MOST_SYNCED_ONE_BY_ONE = 16
};

static const char incoming[] = "incoming";

struct blob_path {
    char folder[sizeof("blobs/ab")];
    char file[sizeof("blobs/ab/") + DIGEST_HEX_LENGTH];
};

static struct blob_path kept_path(const struct digest *digest)
{
    struct blob_path path;
    snprintf(path.folder, sizeof(path.folder), "blobs/%.2s", digest->hex);
    snprintf(path.file, sizeof(path.file), "blobs/%.2s/%s", digest->hex, digest->hex);
    return path;
}

static bool is_staged(const struct blobs *blobs, const struct digest *digest)
{
    return blobs->workspace && faccessat(blobs->workspace->fd, digest->hex, F_OK, 0) == 0;
}

static int begin_staging(const struct blobs *blobs)
{
    return openat(blobs->workspace->fd, incoming, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
}

static bool finish_staging(const struct blobs *blobs, int fd, const struct digest *digest)
{
    int dir_fd = blobs->workspace->fd;
    /* Renaming over a file makes ext4 write the new one out at once, so a twin is just dropped. */
    return is_staged(blobs, digest) ||
           (fchmod(fd, BLOB_MODE) == 0 && renameat(dir_fd, incoming, dir_fd, digest->hex) == 0);
}

bool blobs_stage(const struct blobs *blobs, int fd, struct digest *out_digest, int64_t *out_size,
                 struct error *err)
{
    AUTO_CLOSE int copy = begin_staging(blobs);
    if (copy >= 0 && !digest_copy(fd, copy, out_digest, out_size, err)) {
        return false;
    }
    return (copy >= 0 && finish_staging(blobs, copy, out_digest)) ||
           error_errno(err, "cannot write to %s", blobs->workspace->path);
}

bool blobs_stage_bytes(const struct blobs *blobs, const void *bytes, size_t size,
                       struct digest *out_digest, struct error *err)
{
    AUTO_CLOSE int copy = begin_staging(blobs);
    *out_digest = digest_of(bytes, size);
    return (copy >= 0 && fd_write_all(copy, bytes, size) &&
            finish_staging(blobs, copy, out_digest)) ||
           error_errno(err, "cannot write to %s", blobs->workspace->path);
}

void digests_add_artifacts(struct pool *pool, struct digests *digests,
                           const struct artifacts *artifacts)
{
    LIST_EACH(artifact, artifacts) {
        if (artifact_has_bytes(artifact)) {
            LIST_ADD(pool, digests, artifact->sha256);
        }
    }
}

static bool sync_staged(const struct blobs *blobs, const struct digest *digest)
{
    AUTO_CLOSE int fd = openat(blobs->workspace->fd, digest->hex, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && fsync(fd) == 0;
}

/* This replaces a blob that is there already, which mends one that has been damaged. */
static bool move_to_store(const struct blobs *blobs, const struct digest *digest)
{
    struct blob_path path = kept_path(digest);
    return folder_make(blobs->store->dir_fd, path.folder, S_IRWXU) &&
           (renameat(blobs->workspace->fd, digest->hex, blobs->store->dir_fd, path.file) == 0 ||
            (errno == ENOENT && !is_staged(blobs, digest)));
}

static bool sync_kept_folder(const struct blobs *blobs, const struct digest *digest)
{
    return folder_sync(blobs->store->dir_fd, kept_path(digest).folder);
}

static bool for_each(const struct blobs *blobs, const struct digests *digests,
                     bool (*step)(const struct blobs *, const struct digest *))
{
    LIST_EACH(digest, digests) {
        if (!step(blobs, digest)) {
            return false;
        }
    }
    return true;
}

/* The order matters: the data, then the names, then the folders that hold the names. */
bool blobs_keep(const struct blobs *blobs, const struct digests *digests, struct error *err)
{
    AUTO_POOL pool = {0};
    struct digests staged = {0};
    LIST_EACH(digest, digests) {
        if (digest_is_set(digest) && is_staged(blobs, digest)) {
            LIST_ADD(&pool, &staged, *digest);
        }
    }

    int store_fd = blobs->store->dir_fd;
    bool ok = true;
    if (staged.count > MOST_SYNCED_ONE_BY_ONE) {
        ok = syncfs(store_fd) == 0 && for_each(blobs, &staged, move_to_store) &&
             syncfs(store_fd) == 0;
    } else if (staged.count > 0) {
        ok = for_each(blobs, &staged, sync_staged) && for_each(blobs, &staged, move_to_store) &&
             for_each(blobs, &staged, sync_kept_folder) && folder_sync(store_fd, "blobs");
    }
    return ok || error_errno(err, "cannot write to the store %s", blobs->store->path);
}

bool blobs_open(const struct blobs *blobs, const struct digest *digest, int *out_fd,
                struct error *err)
{
    const int flags = O_RDONLY | O_NOFOLLOW | O_CLOEXEC;
    int fd = blobs->workspace ? openat(blobs->workspace->fd, digest->hex, flags) : -1;
    if (fd < 0 && blobs->store) {
        fd = openat(blobs->store->dir_fd, kept_path(digest).file, flags);
    }
    if (fd < 0) {
        return error_errno(err, "cannot open the stored bytes of %s", digest->hex);
    }
    *out_fd = fd;
    return true;
}

static bool expect_digest(const struct digest *found, const struct digest *wanted,
                          struct error *err)
{
    return digest_equal(found, wanted) ||
           error_set(err, ERROR_SYSTEM, "the stored bytes of %s are damaged", wanted->hex);
}

bool blobs_copy(const struct blobs *blobs, const struct digest *digest, int to_fd,
                struct error *err)
{
    AUTO_CLOSE int fd = -1;
    struct digest found;
    int64_t size = 0;
    return blobs_open(blobs, digest, &fd, err) && digest_copy(fd, to_fd, &found, &size, err) &&
           expect_digest(&found, digest, err);
}

bool blobs_read(const struct blobs *blobs, const struct digest *digest, struct buffer *out,
                struct error *err)
{
    AUTO_CLOSE int fd = -1;
    if (!blobs_open(blobs, digest, &fd, err)) {
        return false;
    }
    if (!fd_read_all(fd, SIZE_MAX, out)) {
        return error_errno(err, "cannot read the stored bytes of %s", digest->hex);
    }
    struct digest found = digest_of(buffer_text(out), out->size);
    return expect_digest(&found, digest, err);
}

bool blobs_link(const struct blobs *blobs, const struct digest *digest, int dir_fd,
                const char *name)
{
    if (!blobs->store || is_staged(blobs, digest)) {
        return linkat(blobs->workspace->fd, digest->hex, dir_fd, name, 0) == 0;
    }
    return linkat(blobs->store->dir_fd, kept_path(digest).file, dir_fd, name, 0) == 0;
}
