/* Bringing bytes into a workspace. */
#include "base/os/fd.h"
#include "base/os/progress.h"
#include "store/blobs/place.h"
#include "store/ledger/capacity.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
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
/* Up to this size, bytes are hashed before they are written, so that those we have need not be. */
#define LARGEST_READ_WHOLE (4 * MIB)

static const char incoming[] = "incoming";

static int begin_staging(const struct blobs *blobs)
{
    return openat(blobs->workspace->fd, incoming, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
}

static bool finish_staging(const struct blobs *blobs, int fd, const struct digest *digest)
{
    int dir_fd = blobs->workspace->fd;
    /* Renaming over a file makes ext4 write the new one out at once, so a twin is just dropped. */
    if (!blob_is_staged(blobs, digest) &&
        (fchmod(fd, BLOB_MODE) != 0 || renameat(dir_fd, incoming, dir_fd, digest->hex) != 0)) {
        return false;
    }
    blob_note_hashed(blobs, digest);
    return true;
}

static bool cannot_stage(const struct staging *staging, struct error *err)
{
    return error_errno(err, "cannot write to %s", staging->blobs->workspace->path);
}

bool staging_begin(struct staging *staging, const struct blobs *blobs, struct error *err)
{
    *staging = (struct staging){blobs, begin_staging(blobs)};
    return staging->fd >= 0 || cannot_stage(staging, err);
}

bool staging_add(struct staging *staging, const void *bytes, size_t size, struct error *err)
{
    hasher_add(&staging->hasher, bytes, size);
    staging->size += (int64_t)size;
    return fd_write_all(staging->fd, bytes, size) || cannot_stage(staging, err);
}

bool staging_finish(struct staging *staging, struct digest *out_digest, struct error *err)
{
    *out_digest = hasher_finish(&staging->hasher);
    bool ok = finish_staging(staging->blobs, staging->fd, out_digest) || cannot_stage(staging, err);
    staging_abandon(staging);
    return ok;
}

void staging_abandon(struct staging *staging)
{
    if (staging->blobs) {
        fd_close(&staging->fd);
        staging->blobs = NULL;
    }
}

static bool file_equals(int dir_fd, const char *path, const void *bytes, size_t size)
{
    AUTO_BUFFER found = {0};
    AUTO_CLOSE int fd = openat(dir_fd, path, BLOB_OPEN_FLAGS);
    return fd >= 0 && pread(fd, buffer_extend(&found, size + 1), size + 1, 0) == (ssize_t)size &&
           memcmp(found.bytes, bytes, size) == 0;
}

/* One that is counted is on disk for good. It is compared, so that a damaged one is repaired. */
static bool is_kept(const struct blobs *blobs, const struct digest *digest, const void *bytes,
                    size_t size)
{
    const struct store *store = blobs->store;
    return store && !store->is_shared && blobs->session && capacity_has(store->ledger, digest) &&
           blob_pin_shard(blobs, digest) &&
           file_equals(store->blobs->dir_fd, blob_kept_path(digest).file, bytes, size);
}

bool blobs_stage_bytes(const struct blobs *blobs, const void *bytes, size_t size,
                       struct digest *out_digest, struct error *err)
{
    int dir_fd = blobs->workspace->fd;
    bytes = size > 0 ? bytes : "";
    *out_digest = digest_of(bytes, size);
    if (is_kept(blobs, out_digest, bytes, size)) {
        blob_note_hashed(blobs, out_digest);
        return true;
    }
    AUTO_CLOSE int fd =
        openat(dir_fd, out_digest->hex, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0 ? fd_write_all(fd, bytes, size) && fchmod(fd, BLOB_MODE) == 0 : errno == EEXIST) {
        blob_note_hashed(blobs, out_digest);
        return true;
    }
    error_record_errno(err, "cannot write to %s", blobs->workspace->path);
    unlinkat(dir_fd, out_digest->hex, 0);
    return false;
}

static bool stage_stream(const struct blobs *blobs, int fd, struct digest *out_digest,
                         int64_t *out_size, struct error *err)
{
    AUTO_CLOSE int copy = begin_staging(blobs);
    if (copy >= 0 && !digest_copy(fd, copy, out_digest, out_size, err)) {
        return false;
    }
    return (copy >= 0 && finish_staging(blobs, copy, out_digest)) ||
           error_errno(err, "cannot write to %s", blobs->workspace->path);
}

bool blobs_stage_small(const struct blobs *blobs, int fd, int64_t size, struct digest *out_digest)
{
    AUTO_BUFFER whole = {0};
    struct error left_to_the_stream;
    /* A byte more shows a file that is growing, or one under /proc, which states no size. */
    return size <= LARGEST_READ_WHOLE &&
           pread(fd, buffer_extend(&whole, (size_t)size + 1), (size_t)size + 1, 0) == size &&
           blobs_stage_bytes(blobs, whole.bytes, (size_t)size, out_digest, &left_to_the_stream);
}

bool blobs_stage(const struct blobs *blobs, int fd, struct digest *out_digest, int64_t *out_size,
                 struct error *err)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || lseek(fd, 0, SEEK_CUR) != 0 ||
        !blobs_stage_small(blobs, fd, status.st_size, out_digest)) {
        return stage_stream(blobs, fd, out_digest, out_size, err);
    }
    *out_size = status.st_size;
    progress_add(*out_size);
    return true;
}
