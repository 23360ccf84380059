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

int blob_shard(const struct digest *digest)
{
    return hex_digit_value(digest->hex[0]) << 4 | hex_digit_value(digest->hex[1]);
}

bool blob_is_staged(const struct blobs *blobs, const struct digest *digest)
{
    return blobs->workspace && faccessat(blobs->workspace->fd, digest->hex, F_OK, 0) == 0;
}

bool blob_cannot_write(const struct store *store, struct error *err)
{
    return error_errno(err, "cannot write to the store %s", store->blobs->path);
}
