/* Waking the threads that wait for something to change. */
#pragma once

#include <pthread.h>
#include <stdint.h>

struct notifier {
    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    uint64_t count;
};

#define NOTIFIER_INITIALIZER                                \
    {                                                       \
        PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER \
    }

void notifier_signal(struct notifier *notifier);
/* Take the count, then look, then wait: a signal that comes in between is not missed. */
uint64_t notifier_count(struct notifier *notifier);
void notifier_wait(struct notifier *notifier, uint64_t count, int64_t deadline_ms);
