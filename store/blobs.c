#include "store/blobs.h"

#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/os/progress.h"
#include "base/text/encode.h"
#include "store/capacity.h"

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

/*
 * A shelf is all blobs with one first byte. Whoever counts on one that no record of theirs names
 * yet has its shelf locked, on a byte of the lock file, and nothing on it is deleted meanwhile.
 */
static bool lock_shelf(const struct store *store, const struct digest *digest, short type)
{
    off_t shelf = hex_digit_value(digest->hex[0]) * 16 + hex_digit_value(digest->hex[1]);
    return fcntl(store->lock_fd, F_OFD_SETLK,
                 &(struct flock){.l_type = type, .l_start = shelf, .l_len = 1}) == 0;
}

void blobs_unlock_shelves(const struct store *store)
{
    fcntl(store->lock_fd, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK, .l_len = UINT8_MAX + 1});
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

static bool file_holds(int dir_fd, const char *path, const void *bytes, size_t size)
{
    AUTO_BUFFER found = {0};
    return file_read(dir_fd, path, size, &found) && found.size == size &&
           memcmp(buffer_text(&found), bytes, size) == 0;
}

/* One that is counted is on disk for good. It is compared too, so that a damaged one gets mended.
 */
static bool is_kept(const struct store *store, const struct digest *digest, const void *bytes,
                    size_t size)
{
    return store && capacity_has(store, digest) && lock_shelf(store, digest, F_RDLCK) &&
           file_holds(store->dir_fd, kept_path(digest).file, bytes, size);
}

bool blobs_stage_bytes(const struct blobs *blobs, const void *bytes, size_t size,
                       struct digest *out_digest, struct error *err)
{
    int dir_fd = blobs->workspace->fd;
    bytes = size > 0 ? bytes : "";
    *out_digest = digest_of(bytes, size);
    if (is_kept(blobs->store, out_digest, bytes, size)) {
        return true;
    }
    AUTO_CLOSE int fd =
        openat(dir_fd, out_digest->hex, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0 ? fd_write_all(fd, bytes, size) && fchmod(fd, BLOB_MODE) == 0 : errno == EEXIST) {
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

bool blobs_stage(const struct blobs *blobs, int fd, struct digest *out_digest, int64_t *out_size,
                 struct error *err)
{
    AUTO_BUFFER whole = {0};
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size > LARGEST_READ_WHOLE) {
        return stage_stream(blobs, fd, out_digest, out_size, err);
    }
    if (!fd_read_all(fd, 2 * LARGEST_READ_WHOLE, &whole)) {
        return error_errno(err,
                           errno == EFBIG ? "it grew while it was being read" : "cannot read it");
    }
    *out_size = (int64_t)whole.size;
    progress_add(*out_size);
    return blobs_stage_bytes(blobs, whole.bytes, whole.size, out_digest, err);
}

static bool cannot_write(const struct store *store, struct error *err)
{
    return error_errno(err, "cannot write to the store %s", store->path);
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
    return renameat(blobs->workspace->fd, digest->hex, blobs->store->dir_fd, path.file) == 0 ||
           (errno == ENOENT && !is_staged(blobs, digest));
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
        return syncfs(blobs->store->dir_fd) == 0 || cannot_write(blobs->store, err);
    }
    LIST_EACH(blob, out) {
        if (!sync_staged(blobs, &blob->sha256)) {
            return cannot_write(blobs->store, err);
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
        struct blob_path path = kept_path(&blob->sha256);
        if (!texts_have(&folders, path.folder)) {
            LIST_ADD(&pool, &folders, pool_text(&pool, path.folder));
            ok = ok && (mkdirat(store->dir_fd, path.folder, S_IRWXU) == 0 || errno == EEXIST);
        }
        ok = ok && move_to_store(blobs, &blob->sha256);
    }
    if (sync_is_cheaper_at_once(folders.count, 0)) {
        return (ok && syncfs(store->dir_fd) == 0) || cannot_write(store, err);
    }
    LIST_EACH(folder, &folders) {
        ok = ok && folder_sync(store->dir_fd, *folder);
    }
    return (ok && (synced->count == 0 || folder_sync(store->dir_fd, "blobs"))) ||
           cannot_write(store, err);
}

/* A folder that is not there holds no blobs, and a name that we would not give is not ours. */
static bool list_folder(const struct store *store, struct pool *pool, unsigned first_byte,
                        struct sized_blobs *out)
{
    AUTO_POOL scratch = {0};
    const char *folder = pool_format(&scratch, "blobs/%02x", first_byte);
    AUTO_CLOSE int fd = folder_open(store->dir_fd, folder);
    struct texts names = {0};
    if (fd < 0 || !folder_list(&scratch, fd, &names)) {
        return errno == ENOENT;
    }
    LIST_EACH(name, &names) {
        struct digest digest;
        struct stat status;
        if (digest_parse(*name, &digest) && strcmp(kept_path(&digest).folder, folder) == 0 &&
            fstatat(fd, digest.hex, &status, AT_SYMLINK_NOFOLLOW) == 0) {
            LIST_ADD(pool, out, (struct sized_blob){digest, status.st_size});
        }
    }
    return true;
}

bool blobs_list(const struct store *store, struct pool *pool, struct sized_blobs *out,
                struct error *err)
{
    for (unsigned first_byte = 0; first_byte <= UINT8_MAX; first_byte++) {
        if (!list_folder(store, pool, first_byte, out)) {
            return error_errno(err, "cannot list the blobs in %s", store->path);
        }
    }
    return true;
}

bool blobs_delete(const struct store *store, const struct digest *digest, bool *out_is_gone,
                  struct error *err)
{
    *out_is_gone = lock_shelf(store, digest, F_WRLCK);
    bool ok = !*out_is_gone || unlinkat(store->dir_fd, kept_path(digest).file, 0) == 0 ||
              errno == ENOENT || cannot_write(store, err);
    lock_shelf(store, digest, F_UNLCK);
    return ok;
}

bool blobs_open(const struct blobs *blobs, const struct digest *digest, int *out_fd,
                struct error *err)
{
    const int flags = O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC;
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
