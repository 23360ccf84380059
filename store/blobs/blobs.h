/*
 * Bytes by digest. New bytes are first staged in a workspace, where they can be checked and
 * dropped without trace, and only those that a record will name are then kept in the store.
 */
#pragma once

#include "base/data/buffer.h"
#include "base/data/map.h"
#include "store/node/workspace.h"
#include "store/records/artifact.h"

/* For one piece of work. Zeroed, it is empty. */
struct blob_session {
    struct pool pool;
    struct map hashed; /* the blobs that it has staged or read whole */
    struct texts pinned_shards;
    bool is_pinned[256]; /* the same, by the byte that names the shard */
};

void blob_session_free(struct blob_session *session);

struct blobs {
    const struct store *store;         /* NULL where nothing is kept */
    const struct workspace *workspace; /* NULL where nothing is staged */
    struct blob_session *session;      /* optional */
};

/* Copies the rest of `fd`, and hashes it in the same pass. */
bool blobs_stage(const struct blobs *blobs, int fd, struct digest *out_digest, int64_t *out_size,
                 struct error *err);
bool blobs_stage_bytes(const struct blobs *blobs, const void *bytes, size_t size,
                       struct digest *out_digest, struct error *err);
/*
 * The same for a whole file that is small and has exactly that size. Threads may call this at
 * once. It leaves the file's offset alone, so that where it fails blobs_stage can try.
 */
bool blobs_stage_small(const struct blobs *blobs, int fd, int64_t size, struct digest *out_digest);

/* The same for bytes that arrive in pieces. A workspace takes one blob at a time. */
struct staging {
    const struct blobs *blobs; /* NULL unless one is under way */
    int fd;
    struct hasher hasher;
    int64_t size;
};

bool staging_begin(struct staging *staging, const struct blobs *blobs, struct error *err);
bool staging_add(struct staging *staging, const void *bytes, size_t size, struct error *err);
/* Leaves `size` as it is. */
bool staging_finish(struct staging *staging, struct digest *out_digest, struct error *err);
void staging_abandon(struct staging *staging);

struct digests {
    LIST_OF(struct digest);
};

/*
 * Keeping takes three steps. blobs_sync is the slow one: it puts those of `digests` that are staged
 * on disk or in the bucket, and lists them. blobs_keep makes them the store's. It belongs inside
 * the transaction that names them, so that garbage collection never sees one without the other.
 * blobs_committed follows the commit.
 */
struct sized_blob {
    struct digest sha256;
    int64_t size;
    const char *object; /* these two are the bucket's */
    bool is_new;
};

struct sized_blobs {
    LIST_OF(struct sized_blob);
};

bool blobs_sync(const struct blobs *blobs, struct pool *pool, const struct digests *digests,
                struct sized_blobs *out, struct error *err);
bool blobs_keep(const struct blobs *blobs, const struct sized_blobs *synced, struct error *err);
void blobs_committed(const struct blobs *blobs, const struct sized_blobs *kept);

/* Brings blobs to this node side by side, which reading would do one by one. Skips unknown ones. */
bool blobs_fetch(const struct store *store, const struct digests *digests, struct error *err);
bool blobs_fetch_files(const struct store *store, const struct artifacts *files, struct error *err);
/* For a blob that was read damaged: drops this node's copy, if that is all it is. */
void blobs_distrust(const struct store *store, const struct digest *digest);
/* Drops this node's copies that have not been used for a while. */
void blobs_trim_cache(const struct store *store);

/* Every blob in the store. */
bool blobs_list(const struct store *store, struct pool *pool, struct sized_blobs *out,
                struct error *err);
/* One that has gone is fine; one that somebody may be staging stays. Needs a transaction. */
bool blobs_delete(const struct store *store, const struct digest *digest, bool *out_is_gone,
                  struct error *err);
/*
 * After each such transaction. Freeing a file's blocks is slow, so it waits until the lock is gone.
 */
void blobs_free_deleted(const struct store *store);
/*
 * After the transactions that deleted blobs: removes what is left of them, and of failed uploads.
 */
bool blobs_purge(const struct store *store, struct error *err);

/* Fails if a blob is damaged. One that the session has hashed is not read again. */
bool blobs_check(const struct blobs *blobs, const struct digest *digest, struct error *err);
/* Checks a blob, staged or kept, and opens it. */
bool blobs_open(const struct blobs *blobs, const struct digest *digest, int *out_fd,
                struct error *err);
/* Only for bytes that go to somebody who hashes them. */
bool blobs_open_unchecked(const struct blobs *blobs, const struct digest *digest, int *out_fd,
                          struct error *err);
/* These two hash the bytes on the way, and fail if the blob is damaged. */
bool blobs_copy(const struct blobs *blobs, const struct digest *digest, int to_fd,
                struct error *err);
bool blobs_read(const struct blobs *blobs, const struct digest *digest, struct buffer *out,
                struct error *err);

enum layout {
    LAYOUT_COPY, /* fresh copies, hashed on the way */
    LAYOUT_VIEW, /* the blobs' own inodes where possible, so only ever to be shown read-only */
};

/* Builds the tree that `artifacts` describe in an empty folder. Never writes through a link. */
bool blobs_lay_out(const struct blobs *blobs, const struct artifacts *artifacts, int dir_fd,
                   enum layout layout, struct error *err);
/* Gives a blob another name, unchecked, for LAYOUT_VIEW. Fails through errno. */
bool blobs_link(const struct blobs *blobs, const struct digest *digest, int dir_fd,
                const char *name);
