/* The sandbox's end of a connection, with or without TLS. */
#pragma once

#include "base/data/buffer.h"
#include "runner/network/broker/authority.h"

struct peer {
    int fd;              /* does not block */
    int stop_fd;         /* every wait fails once this is readable */
    int64_t deadline_ms; /* and after this */
    SSL *tls;
    struct buffer unread;
};

/* Waits for any descriptor, under the peer's deadline. */
bool peer_await(const struct peer *peer, int fd, short events);
/* Adds to `unread`. False at the end. */
bool peer_read(struct peer *peer);
bool peer_write(struct peer *peer, const void *bytes, size_t size);
/* Answers as `host` if the peer begins TLS, and otherwise does nothing. */
bool peer_accept_tls(struct peer *peer, const struct authority *authority, const char *host);
/* Whether there is nobody left to answer, or no time. */
bool peer_is_gone(const struct peer *peer);
/* Leaves the descriptor open. */
void peer_finish(struct peer *peer);
