/* Connections to the store. Each serves one thread at a time, and a few are kept between uses. */
#pragma once

#include "store/store.h"

#include <pthread.h>

enum {
    MOST_IDLE_STORES = 64
};

struct stores {
    pthread_mutex_t lock;
    struct store_address address;
    struct store *idle[MOST_IDLE_STORES];
    size_t idle_count;
};

/* Takes an idle connection, or opens one. */
bool stores_take(struct stores *stores, struct store **out, struct error *err);
/* NULL is fine. */
void stores_give_back(struct stores *stores, struct store *store);
