/*
 * Dropping slow clients. A limit on silence is not enough, since a byte now and then would keep a
 * connection for ever. So a client starts with some time in hand, and earns more by moving bytes.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

struct paces {
    pthread_mutex_t lock;
    int64_t timeout_ms;
    TAILQ_HEAD(, pace) all;
};

struct pace {
    struct paces *paces;
    int fd;
    _Atomic int64_t deadline_ms;
    TAILQ_ENTRY(pace) links;
};

void paces_init(struct paces *paces, int64_t timeout_ms);
/* Shuts down the sockets of those that have run out of time. */
void paces_enforce(struct paces *paces);

struct pace *pace_new(struct paces *paces, int fd);
void pace_free(struct pace *pace);
/* It is the client's turn, with the full time in hand, and that for `size` bytes on top. */
void pace_restart(struct pace *pace, size_t size);
/* It is our turn, which costs the client nothing. Returns the time that it had in hand. */
int64_t pace_pause(struct pace *pace);
/* It is the client's turn again, after it has moved `size` bytes. */
void pace_resume(struct pace *pace, int64_t in_hand_ms, size_t size);
