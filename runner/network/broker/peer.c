#include "runner/network/broker/peer.h"

#include "base/os/clock.h"
#include "base/os/fd.h"

#include <errno.h>
#include <openssl/err.h>
#include <poll.h>
#include <sys/socket.h>

enum {
    TLS_HANDSHAKE_RECORD = 22,
    LINGER_MS = 1000
};

bool peer_await(const struct peer *peer, int fd, short events)
{
    struct pollfd wanted[] = {{fd, events}, {peer->stop_fd, POLLIN}};
    int left_ms = clock_ms_until(peer->deadline_ms);
    return left_ms != 0 && poll(wanted, COUNT_OF(wanted), left_ms) > 0 && wanted[0].revents;
}

/* After a call that moved nothing: waits until it is worth making again, if it ever will be. */
static bool may_retry(const struct peer *peer, int result, short events)
{
    if (!peer->tls) {
        return result < 0 && errno == EAGAIN && peer_await(peer, peer->fd, events);
    }
    int wish = SSL_get_error(peer->tls, result);
    return (wish == SSL_ERROR_WANT_READ && peer_await(peer, peer->fd, POLLIN)) ||
           (wish == SSL_ERROR_WANT_WRITE && peer_await(peer, peer->fd, POLLOUT));
}

bool peer_read(struct peer *peer)
{
    char chunk[16 * 1024];
    int got = 0;
    do {
        ERR_clear_error();
        got = peer->tls ? SSL_read(peer->tls, chunk, sizeof(chunk))
                        : (int)fd_read(peer->fd, chunk, sizeof(chunk));
    } while (got <= 0 && may_retry(peer, got, POLLIN));
    buffer_add(&peer->unread, chunk, (size_t)MAX(got, 0));
    return got > 0;
}

bool peer_write(struct peer *peer, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const char *rest = (const char *)bytes + done;
        ERR_clear_error();
        int put = peer->tls ? SSL_write(peer->tls, rest, (int)(size - done))
                            : (int)send(peer->fd, rest, size - done, MSG_NOSIGNAL);
        if (put <= 0 && !may_retry(peer, put, POLLOUT)) {
            return false;
        }
        done += (size_t)MAX(put, 0);
    }
    return true;
}

bool peer_accept_tls(struct peer *peer, const struct authority *authority, const char *host)
{
    char first = 0;
    if (peer->unread.size > 0 || !peer_await(peer, peer->fd, POLLIN) ||
        recv(peer->fd, &first, 1, MSG_PEEK) != 1 || first != TLS_HANDSHAKE_RECORD) {
        return true;
    }
    if (!authority->context || !(peer->tls = authority_pose_as(authority, host)) ||
        !SSL_set_fd(peer->tls, peer->fd)) {
        return false;
    }
    int result = 0;
    do {
        ERR_clear_error();
        result = SSL_accept(peer->tls);
    } while (result <= 0 && may_retry(peer, result, POLLIN));
    return result > 0;
}

bool peer_is_gone(const struct peer *peer)
{
    /* Without TLS, a client may close its half and still be listening. */
    struct pollfd events[] = {{peer->fd, peer->tls ? POLLRDHUP : 0}, {peer->stop_fd, POLLIN}};
    return clock_ms_until(peer->deadline_ms) == 0 || poll(events, COUNT_OF(events), 0) > 0;
}

void peer_finish(struct peer *peer)
{
    if (peer->tls) {
        SSL_shutdown(peer->tls);
        SSL_free(peer->tls);
        peer->tls = NULL;
    }
    /* Closing on a body that nobody read would reset the connection, and lose the answer. */
    shutdown(peer->fd, SHUT_WR);
    peer->deadline_ms = clock_monotonic_ms() + LINGER_MS;
    while (clock_ms_until(peer->deadline_ms) != 0 && peer_read(peer)) {
        buffer_truncate(&peer->unread, 0);
    }
    buffer_free(&peer->unread);
}
