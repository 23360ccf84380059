/* How many requests each project has under way, so that none can take all the connections. */
#pragma once

#include "base/data/map.h"
#include "base/error.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    MOST_CONNECTIONS = 2000
};

struct shares {
    pthread_mutex_t lock;
    struct pool pool;
    struct map by_project;
};

struct share {
    atomic_int requests;
    atomic_int arrivals; /* those of them that have a place in the queue kept for them */
};

/* It lasts as long as the process. */
struct share *share_of(struct shares *shares, const char *project);
