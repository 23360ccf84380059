/* Where a blob lies. Private to store/blobs. */
#pragma once

#include "store/blobs/blobs.h"

struct blob_path {
    char folder[sizeof("blobs/ab")];
    char file[sizeof("blobs/ab/") + DIGEST_HEX_LENGTH];
};

struct blob_path blob_kept_path(const struct digest *digest);
bool blob_is_staged(const struct blobs *blobs, const struct digest *digest);
void blob_note_hashed(const struct blobs *blobs, const struct digest *digest);
bool blob_cannot_write(const struct store *store, struct error *err);

/*
 * A shelf is all blobs with one first byte. Whoever counts on one that no record of theirs names
 * yet has its shelf locked, on a byte of the lock file, and nothing on it is deleted meanwhile.
 * This never waits.
 */
bool blob_lock_shelf(const struct store *store, const struct digest *digest, short type);
