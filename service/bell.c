#include "service/bell.h"

#include "base/os/clock.h"

void bell_ring(struct bell *bell)
{
    pthread_mutex_lock(&bell->lock);
    bell->rings++;
    pthread_cond_broadcast(&bell->was_rung);
    pthread_mutex_unlock(&bell->lock);
}

uint64_t bell_count(struct bell *bell)
{
    pthread_mutex_lock(&bell->lock);
    uint64_t count = bell->rings;
    pthread_mutex_unlock(&bell->lock);
    return count;
}

void bell_wait(struct bell *bell, uint64_t count, int64_t deadline_ms)
{
    struct timespec deadline = clock_timespec(deadline_ms);
    pthread_mutex_lock(&bell->lock);
    for (int status = 0; bell->rings == count && status == 0;) {
        status = pthread_cond_clockwait(&bell->was_rung, &bell->lock, CLOCK_MONOTONIC, &deadline);
    }
    pthread_mutex_unlock(&bell->lock);
}
