/* Which blobs a piece of work has hashed, so that it hashes each of the others once. */
#include "store/blobs/place.h"

#include <pthread.h>

/* Staging runs on several threads. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void hashed_blobs_free(struct hashed_blobs *hashed)
{
    pool_free(&hashed->pool);
    hashed->digests = (struct map){0};
}

void blob_note_hashed(const struct blobs *blobs, const struct digest *digest)
{
    struct hashed_blobs *hashed = blobs->hashed;
    if (hashed) {
        pthread_mutex_lock(&lock);
        map_put(&hashed->pool, &hashed->digests, pool_text(&hashed->pool, digest->hex), hashed);
        pthread_mutex_unlock(&lock);
    }
}

bool blobs_check(const struct blobs *blobs, const struct digest *digest, struct error *err)
{
    pthread_mutex_lock(&lock);
    bool is_known = blobs->hashed && map_get(&blobs->hashed->digests, digest->hex);
    pthread_mutex_unlock(&lock);
    return is_known || blobs_copy(blobs, digest, -1, err);
}
