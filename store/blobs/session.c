/* What one piece of work remembers about blobs: which it has hashed, and which it counts on. */
#include "store/blobs/place.h"
#include "store/ledger/lease.h"

#include <pthread.h>
#include <string.h>

/* Staging runs on several threads. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void blob_session_free(struct blob_session *session)
{
    pool_free(&session->pool);
    *session = (struct blob_session){0};
}

void blob_note_hashed(const struct blobs *blobs, const struct digest *digest)
{
    struct blob_session *session = blobs->session;
    if (session) {
        pthread_mutex_lock(&lock);
        map_put(&session->pool, &session->hashed, pool_text(&session->pool, digest->hex), session);
        pthread_mutex_unlock(&lock);
    }
}

bool blobs_check(const struct blobs *blobs, const struct digest *digest, struct error *err)
{
    pthread_mutex_lock(&lock);
    bool is_known = blobs->session && map_get(&blobs->session->hashed, digest->hex);
    pthread_mutex_unlock(&lock);
    return is_known || blobs_copy(blobs, digest, -1, err);
}

bool blob_pin_shard(const struct blobs *blobs, const struct digest *digest)
{
    struct blob_session *session = blobs->session;
    struct blob_path path = blob_kept_path(digest);
    int shard = blob_shard(digest);
    struct error same_as_absent;
    pthread_mutex_lock(&lock);
    bool is_pinned = session->is_pinned[shard];
    if (!is_pinned && lease_pin(blobs->store->ledger, path.folder, &same_as_absent)) {
        LIST_ADD(&session->pool, &session->pinned_shards, pool_text(&session->pool, path.folder));
        is_pinned = session->is_pinned[shard] = true;
    }
    pthread_mutex_unlock(&lock);
    return is_pinned;
}

void blob_unpin_shards(const struct blobs *blobs)
{
    LIST_EACH(shard, &blobs->session->pinned_shards) {
        lease_unpin(blobs->store->ledger, *shard);
    }
    blobs->session->pinned_shards.count = 0;
    memset(blobs->session->is_pinned, 0, sizeof(blobs->session->is_pinned));
}
