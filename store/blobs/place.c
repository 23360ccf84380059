#include "store/blobs/place.h"

#include "base/text/encode.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

struct blob_path blob_kept_path(const struct digest *digest)
{
    struct blob_path path;
    snprintf(path.folder, sizeof(path.folder), "blobs/%.2s", digest->hex);
    snprintf(path.file, sizeof(path.file), "blobs/%.2s/%s", digest->hex, digest->hex);
    return path;
}

bool blob_lock_shelf(const struct store *store, const struct digest *digest, short type)
{
    off_t shelf = hex_digit_value(digest->hex[0]) * 16 + hex_digit_value(digest->hex[1]);
    return fcntl(store->lock_fd, F_OFD_SETLK,
                 &(struct flock){.l_type = type, .l_start = shelf, .l_len = 1}) == 0;
}

void blobs_unlock_shelves(const struct store *store)
{
    fcntl(store->lock_fd, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK, .l_len = UINT8_MAX + 1});
}

bool blob_is_staged(const struct blobs *blobs, const struct digest *digest)
{
    return blobs->workspace && faccessat(blobs->workspace->fd, digest->hex, F_OK, 0) == 0;
}

bool blob_cannot_write(const struct store *store, struct error *err)
{
    return error_errno(err, "cannot write to the store %s", store->path);
}
