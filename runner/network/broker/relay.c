/* Passing a tunnel, or one plain request, on as it is. */
#include "runner/network/broker/connection.h"

#include "base/os/clock.h"
#include "base/os/fd.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

/* Bytes on their way in one direction. */
struct flow {
    int from;
    int to;
    struct buffer waiting;
    int64_t *count;
    bool has_ended;
};

struct relay {
    struct connection *connection;
    struct flow up;
    struct flow down;
};

struct addresses {
    LIST_OF(struct address);
};

/* A name is looked up only once a rule has named it, since a look-up is itself a message out. */
static bool resolve(struct connection *self, struct addresses *out)
{
    struct addrinfo *found = NULL;
    struct address address;
    if (address_parse(self->request.host, &address)) {
        LIST_ADD(self->pool, out, address);
        return true;
    }
    int status = getaddrinfo(self->request.host, NULL,
                             &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (status != 0) {
        return connection_turn_away(
            self, pool_format(self->pool, "the name does not resolve: %s", gai_strerror(status)));
    }
    for (const struct addrinfo *info = found; info; info = info->ai_next) {
        if (address_from_socket(info->ai_addr, &address)) {
            LIST_ADD(self->pool, out, address);
        }
    }
    freeaddrinfo(found);
    return true;
}

static int connect_to(struct connection *self, const struct address *address)
{
    struct sockaddr_storage target;
    socklen_t size = address_to_socket(address, (uint16_t)self->request.port, &target);
    AUTO_CLOSE int fd = socket(target.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || (connect(fd, (struct sockaddr *)&target, size) != 0 && errno != EINPROGRESS)) {
        return -1;
    }
    int problem = ETIMEDOUT;
    self->peer.deadline_ms = clock_monotonic_ms() + CONNECT_TIMEOUT_MS;
    if (peer_await(&self->peer, fd, POLLOUT)) {
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &problem, &(socklen_t){sizeof(problem)});
    }
    errno = problem;
    return problem == 0 ? fd_take(&fd) : -1;
}

/* It connects to the very address that it checked, so a name gains nothing by changing it. */
static bool open_upstream(struct connection *self, int *out_fd)
{
    struct addresses addresses = {0};
    const char *problem = NULL;
    if (!resolve(self, &addresses)) {
        return false;
    }
    LIST_EACH(address, &addresses) {
        bool is_allowed = rule_allows_address(self->account->rule, address);
        if (is_allowed || !problem) {
            self->entry.event.address = pool_text(self->pool, address_format(address).text);
        }
        if (is_allowed) {
            *out_fd = connect_to(self, address);
            problem = pool_format(self->pool, "cannot connect: %s", strerror(errno));
        }
        if (*out_fd >= 0) {
            return true;
        }
    }
    if (!problem) {
        connection_forbid(self, PRIVATE_ADDRESS);
    }
    return connection_turn_away(self, problem ? problem : PRIVATE_ADDRESS);
}

/* Whatever is past the rule's bytes is dropped, and ends the transfer. */
static void accept_bytes(struct relay *self, struct flow *flow, const char *bytes, size_t size)
{
    size_t granted = accounts_charge(self->connection->accounts, self->connection->account, size);
    buffer_add(&flow->waiting, bytes, granted);
    *flow->count += (int64_t)granted;
    if (granted < size) {
        connection_forbid(self->connection, OVER_MAX_BYTES);
        self->down.has_ended = self->up.has_ended = true;
    }
}

static void pump(struct relay *self, struct flow *flow)
{
    char chunk[64 * 1024];
    bool is_writing = flow->waiting.size > 0;
    ssize_t moved = is_writing
                        ? send(flow->to, flow->waiting.bytes, flow->waiting.size, MSG_NOSIGNAL)
                        : fd_read(flow->from, chunk, sizeof(chunk));
    if (moved < 0 && errno == EAGAIN) {
        return;
    }
    if (moved <= 0) {
        flow->has_ended = true;
        buffer_truncate(&flow->waiting, 0);
        shutdown(flow->to, SHUT_WR);
    } else if (is_writing) {
        buffer_drop_front(&flow->waiting, (size_t)moved);
    } else {
        accept_bytes(self, flow, chunk,
                     flow == &self->up
                         ? http_body_take(&self->connection->body, chunk, (size_t)moved, NULL)
                         : (size_t)moved);
    }
}

static struct pollfd interest_of(const struct flow *flow)
{
    if (flow->waiting.size > 0) {
        return (struct pollfd){flow->to, POLLOUT};
    }
    return (struct pollfd){flow->has_ended ? -1 : flow->from, POLLIN};
}

static void relay(struct relay *self)
{
    struct connection *connection = self->connection;
    while (!self->down.has_ended || self->down.waiting.size > 0) {
        struct pollfd events[] = {
            interest_of(&self->up), interest_of(&self->down), {connection->peer.stop_fd, POLLIN}};
        poll(events, COUNT_OF(events), clock_ms_until(connection->account->deadline_ms));
        if (events[2].revents) {
            return;
        }
        if (clock_ms_until(connection->account->deadline_ms) == 0) {
            connection->entry.event.reason = RULE_EXPIRED;
            return;
        }
        if (events[0].revents) {
            pump(self, &self->up);
        }
        if (events[1].revents) {
            pump(self, &self->down);
        }
    }
}

static void forward(struct relay *self)
{
    AUTO_BUFFER head = {0};
    struct connection *connection = self->connection;
    const struct buffer *early = &connection->peer.unread;
    if (connection->request.is_tunnel) {
        buffer_add_text(&self->down.waiting, "HTTP/1.1 200 Connection established\r\n\r\n");
    } else {
        http_request_write(&connection->request, &head);
    }
    buffer_add(&head, early->bytes,
               http_body_take(&connection->body, early->bytes, early->size, NULL));

    /* On record before a byte leaves, in case we do not live to say how it went. */
    connection->entry.event.was_sent = true;
    if (accounts_log(connection->accounts, &connection->entry)) {
        accept_bytes(self, &self->up, head.bytes, head.size);
        relay(self);
        accounts_log(connection->accounts, &connection->entry);
    }
}

void relay_serve(struct connection *connection)
{
    AUTO_CLOSE int server_fd = -1;
    struct network_event *event = &connection->entry.event;
    if (open_upstream(connection, &server_fd)) {
        struct relay self = {
            connection,
            .up = {connection->peer.fd, server_fd, .count = &event->bytes_sent},
            .down = {server_fd, connection->peer.fd, .count = &event->bytes_received},
        };
        forward(&self);
        buffer_free(&self.up.waiting);
        buffer_free(&self.down.waiting);
    }
}
