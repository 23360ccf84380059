/* Waking the threads that wait for something to change. */
#pragma once

#include <pthread.h>
#include <stdint.h>

struct bell {
    pthread_mutex_t lock;
    pthread_cond_t was_rung;
    uint64_t rings;
};

#define BELL_INITIALIZER                                    \
    {                                                       \
        PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER \
    }

void bell_ring(struct bell *bell);
/* Take the count, then look, then wait: a ring that comes in between is not missed. */
uint64_t bell_count(struct bell *bell);
void bell_wait(struct bell *bell, uint64_t count, int64_t deadline_ms);
