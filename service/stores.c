#include "service/stores.h"

bool stores_take(struct stores *stores, struct store **out, struct error *err)
{
    pthread_mutex_lock(&stores->lock);
    *out = stores->idle_count > 0 ? stores->idle[--stores->idle_count] : NULL;
    pthread_mutex_unlock(&stores->lock);
    return *out || store_open(&stores->address, STORE_WRITE, out, err);
}

void stores_give_back(struct stores *stores, struct store *store)
{
    if (!store) {
        return;
    }
    store_release_idle(store);
    pthread_mutex_lock(&stores->lock);
    if (stores->idle_count < MOST_IDLE_STORES) {
        stores->idle[stores->idle_count++] = store;
        store = NULL;
    }
    pthread_mutex_unlock(&stores->lock);
    store_closep(&store);
}
