/*
 * Messages between Holdgate's processes, over a Unix stream socket. A message is a 32-bit length,
 * then a struct as JSON, and may carry descriptors. The receiver does not trust the sender: sizes
 * are bounded, types are checked, and a silent peer runs into the deadline.
 */
#pragma once

#include "base/data/codec.h"

enum {
    CHANNEL_MAX_FDS = 128
};

struct channel {
    int fd;
    int64_t deadline_ms; /* monotonic */
    size_t max_message_size;
    bool is_interruptible; /* see interrupt.h; a wait then fails with ECANCELED */
};

struct attached_fds {
    int fds[CHANNEL_MAX_FDS];
    size_t count;
};

/* `fds` may be NULL. On failure err->errnum is ETIMEDOUT for the deadline, EPIPE for a hang-up. */
bool channel_send(const struct channel *channel, const struct codec *codec, const void *message,
                  const struct attached_fds *fds, struct error *err);

/* With `out_fds` NULL, descriptors that were sent along are dropped. Fails as channel_send does. */
bool channel_receive(const struct channel *channel, struct pool *pool, const struct codec *codec,
                     void *out_message, struct attached_fds *out_fds, struct error *err);

/* Whether the other end of a Unix socket is a process of our own user. */
bool channel_peer_is_us(int fd);

void attached_fds_close(struct attached_fds *fds);
