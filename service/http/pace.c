#include "service/http/pace.h"

#include "base/data/pool.h"
#include "base/os/clock.h"

#include <stdlib.h>
#include <sys/socket.h>

enum {
    SLOWEST_BYTES_PER_MS = 4
};

void paces_init(struct paces *paces, int64_t timeout_ms)
{
    pthread_mutex_init(&paces->lock, NULL);
    paces->timeout_ms = timeout_ms;
    TAILQ_INIT(&paces->all);
}

void paces_enforce(struct paces *paces)
{
    int64_t now_ms = clock_monotonic_ms();
    pthread_mutex_lock(&paces->lock);
    for (struct pace *pace = TAILQ_FIRST(&paces->all); pace; pace = TAILQ_NEXT(pace, links)) {
        if (pace->deadline_ms < now_ms) {
            shutdown(pace->fd, SHUT_RDWR);
        }
    }
    pthread_mutex_unlock(&paces->lock);
}

struct pace *pace_new(struct paces *paces, int fd)
{
    struct pace *pace = must_have(calloc(1, sizeof(*pace)));
    pace->paces = paces;
    pace->fd = fd;
    pace_restart(pace, 0);
    pthread_mutex_lock(&paces->lock);
    TAILQ_INSERT_TAIL(&paces->all, pace, links);
    pthread_mutex_unlock(&paces->lock);
    return pace;
}

void pace_free(struct pace *pace)
{
    pthread_mutex_lock(&pace->paces->lock);
    TAILQ_REMOVE(&pace->paces->all, pace, links);
    pthread_mutex_unlock(&pace->paces->lock);
    free(pace);
}

void pace_restart(struct pace *pace, size_t size)
{
    pace->deadline_ms =
        clock_monotonic_ms() + pace->paces->timeout_ms + (int64_t)size / SLOWEST_BYTES_PER_MS;
}

int64_t pace_pause(struct pace *pace)
{
    return atomic_exchange(&pace->deadline_ms, NO_DEADLINE) - clock_monotonic_ms();
}

void pace_resume(struct pace *pace, int64_t in_hand_ms, size_t size)
{
    int64_t timeout_ms = pace->paces->timeout_ms;
    pace->deadline_ms =
        clock_monotonic_ms() +
        MIN(MIN(in_hand_ms, timeout_ms) + (int64_t)size / SLOWEST_BYTES_PER_MS, timeout_ms);
}
