/* Reading, listing and deleting blobs. */
#include "base/os/fd.h"
#include "base/os/folder.h"
#include "store/blobs/place.h"
#include "store/ledger/lease.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

bool blobs_list(const struct store *store, struct pool *pool, struct sized_blobs *out,
                struct error *err)
{
    for (unsigned first_byte = 0; first_byte <= UINT8_MAX; first_byte++) {
        if (!list_folder(store, pool, first_byte, out)) {
            return error_errno(err, "cannot list the blobs in %s", store->blobs->path);
        }
    }
    return true;
}

bool blobs_delete(const struct store *store, const struct digest *digest, bool *out_is_gone,
                  struct error *err)
{
    struct blob_path path = blob_kept_path(digest);
    *out_is_gone = !lease_is_pinned(store->ledger, path.folder);
    return !*out_is_gone || unlinkat(store->blobs->dir_fd, path.file, 0) == 0 || errno == ENOENT ||
           blob_cannot_write(store, err);
}

bool blobs_open_unchecked(const struct blobs *blobs, const struct digest *digest, int *out_fd,
                          struct error *err)
{
    const int flags = O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC;
    int fd = blobs->workspace ? openat(blobs->workspace->fd, digest->hex, flags) : -1;
    if (fd < 0 && blobs->store) {
        fd = openat(blobs->store->blobs->dir_fd, blob_kept_path(digest).file, flags);
    }
    if (fd < 0) {
        return error_errno(err, "cannot open the stored bytes of %s", digest->hex);
    }
    *out_fd = fd;
    return true;
}

bool blobs_open(const struct blobs *blobs, const struct digest *digest, int *out_fd,
                struct error *err)
{
    return blobs_check(blobs, digest, err) && blobs_open_unchecked(blobs, digest, out_fd, err);
}

static bool expect_digest(const struct blobs *blobs, const struct digest *found,
                          const struct digest *wanted, struct error *err)
{
    if (!digest_equal(found, wanted)) {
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
