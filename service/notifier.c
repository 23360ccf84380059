#include "service/notifier.h"

#include "base/os/clock.h"

void notifier_signal(struct notifier *notifier)
{
    pthread_mutex_lock(&notifier->lock);
    notifier->count++;
    pthread_cond_broadcast(&notifier->has_changed);
    pthread_mutex_unlock(&notifier->lock);
}

uint64_t notifier_count(struct notifier *notifier)
{
    pthread_mutex_lock(&notifier->lock);
    uint64_t count = notifier->count;
    pthread_mutex_unlock(&notifier->lock);
    return count;
}

void notifier_wait(struct notifier *notifier, uint64_t count, int64_t deadline_ms)
{
    struct timespec deadline = clock_timespec(deadline_ms);
    pthread_mutex_lock(&notifier->lock);
    for (int status = 0; notifier->count == count && status == 0;) {
        status = pthread_cond_clockwait(&notifier->has_changed, &notifier->lock, CLOCK_MONOTONIC,
                                        &deadline);
    }
    pthread_mutex_unlock(&notifier->lock);
}
