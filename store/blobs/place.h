/* Where a blob lies. Private to store/. */
#pragma once

#include "store/blobs/blobs.h"

struct blob_store {
    const struct blob_driver *driver;
    const char *path; /* of the store's folder */
    int dir_fd; /* which holds blobs/: the blobs themselves, or with a bucket copies of some */
    struct bucket *bucket;
    int deleted_fds[256]; /* see blobs_free_deleted */
    size_t deleted_count;
};

/* blobs.h states each contract. Those from `settle` on are only for a bucket. */
struct blob_driver {
    bool (*sync)(const struct blobs *blobs, struct pool *pool, struct sized_blobs *staged,
                 struct error *err);
    bool (*keep)(const struct blobs *blobs, const struct sized_blobs *synced, struct error *err);
    bool (*open)(const struct store *store, const struct digest *digest, int *out_fd,
                 struct error *err);
    bool (*list)(const struct store *store, struct pool *pool, struct sized_blobs *out,
                 struct error *err);
    bool (*forget)(const struct store *store, const struct digest *digest, bool *out_is_gone,
                   struct error *err);
    void (*settle)(const struct blobs *blobs, const struct sized_blobs *kept);
    bool (*fetch)(const struct store *store, const struct digests *digests, struct error *err);
    bool (*purge)(const struct store *store, struct error *err);
    void (*trim)(const struct store *store);
    bool (*probe)(const struct store *store, struct error *err);
    void (*close)(const struct store *store);
};

extern const struct blob_driver folder_blobs;

#define BLOB_OPEN_FLAGS (O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC)

struct blob_path {
    char folder[sizeof("blobs/ab")];
    char file[sizeof("blobs/ab/") + DIGEST_HEX_LENGTH];
};

struct blob_path blob_kept_path(const struct digest *digest);
int blob_shard(const struct digest *digest);
bool blob_is_staged(const struct blobs *blobs, const struct digest *digest);
void blob_note_hashed(const struct blobs *blobs, const struct digest *digest);
bool blob_cannot_write(const struct store *store, struct error *err);

void blob_unpin_shards(const struct blobs *blobs);
/* A shard is all blobs with one first byte. A pin for each blob would be too many. */
bool blob_pin_shard(const struct blobs *blobs, const struct digest *digest);
