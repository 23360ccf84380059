/* Where a blob lies. Private to store/. */
#pragma once

#include "store/blobs/blobs.h"

struct blob_store {
    const char *path; /* of the folder that holds blobs/ */
    int dir_fd;
};

struct blob_path {
    char folder[sizeof("blobs/ab")];
    char file[sizeof("blobs/ab/") + DIGEST_HEX_LENGTH];
};

struct blob_path blob_kept_path(const struct digest *digest);
bool blob_is_staged(const struct blobs *blobs, const struct digest *digest);
void blob_note_hashed(const struct blobs *blobs, const struct digest *digest);
bool blob_cannot_write(const struct store *store, struct error *err);

/* A shard is all blobs with one first byte. A pin for each blob would be too many. */
bool blob_pin_shard(const struct blobs *blobs, const struct digest *digest);
