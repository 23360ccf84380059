#include "runner/network/broker/connection.h"

#include "base/os/clock.h"
#include "base/os/fd.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

enum {
    LARGEST_HEAD = 64 * 1024,
    HEAD_TIMEOUT_MS = 60000,
    CONNECT_TIMEOUT_MS = 15000
};

/* Bytes on their way in one direction. */
struct flow {
    int from;
    int to;
    struct buffer waiting;
    int64_t *count;
    bool has_ended;
};

struct connection {
    struct accounts *accounts;
    struct account *account;
    struct pool *pool;
    int stop_fd;
    struct http_request request;
    struct http_body body;
    struct log_entry entry;
    struct flow up;
    struct flow down;
};

struct addresses {
    LIST_OF(struct address);
};

static bool await(const struct connection *self, int fd, short events, int64_t deadline_ms)
{
    struct pollfd wanted[] = {{fd, events}, {self->stop_fd, POLLIN}};
    return poll(wanted, COUNT_OF(wanted), clock_ms_until(deadline_ms)) > 0 && wanted[0].revents;
}

/* Leaves what came after the head in `early`. */
static const char *read_head(struct connection *self, struct buffer *early)
{
    int64_t deadline_ms = clock_monotonic_ms() + HEAD_TIMEOUT_MS;
    const char *end = NULL;
    while (!(end = memmem(buffer_text(early), early->size, "\r\n\r\n", 4)) &&
           early->size < LARGEST_HEAD) {
        char chunk[4096];
        ssize_t got = await(self, self->up.from, POLLIN, deadline_ms)
                          ? fd_read(self->up.from, chunk, sizeof(chunk))
                          : 0;
        if (got <= 0) {
            break;
        }
        buffer_add(early, chunk, (size_t)got);
    }
    size_t size = end ? (size_t)(end - early->bytes) + 4 : early->size;
    const char *head = pool_bytes(self->pool, early->bytes, size);
    buffer_drop_front(early, size);
    return size > 0 ? head : NULL;
}

static bool turn_away(struct connection *self, const char *status, const char *reason)
{
    const char *body = pool_format(self->pool, "holdgate: %s\n", reason);
    const char *reply = pool_format(self->pool,
                                    "HTTP/1.1 %s\r\nContent-Type: text/plain\r\nContent-Length: "
                                    "%zu\r\nConnection: close\r\n\r\n%s",
                                    status, strlen(body), body);
    self->entry.event.reason = reason;
    accounts_log(self->accounts, &self->entry);
    fd_write_all(self->down.to, reply, strlen(reply));
    return false;
}

static bool refuse(struct connection *self, const char *reason)
{
    self->entry.event.allowed = false;
    return turn_away(self, "403 Forbidden", reason);
}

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
        return turn_away(
            self, "502 Bad Gateway",
            pool_format(self->pool, "the name does not resolve: %s", gai_strerror(status)));
    }
    for (const struct addrinfo *info = found; info; info = info->ai_next) {
        if (address_from_socket(info->ai_addr, &address)) {
            LIST_ADD(self->pool, out, address);
        }
    }
    freeaddrinfo(found);
    return true;
}

static int connect_to(const struct connection *self, const struct address *address)
{
    struct sockaddr_storage target;
    socklen_t size = address_to_socket(address, (uint16_t)self->request.port, &target);
    AUTO_CLOSE int fd = socket(target.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || (connect(fd, (struct sockaddr *)&target, size) != 0 && errno != EINPROGRESS)) {
        return -1;
    }
    int problem = ETIMEDOUT;
    if (await(self, fd, POLLOUT, clock_monotonic_ms() + CONNECT_TIMEOUT_MS)) {
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &problem, &(socklen_t){sizeof(problem)});
    }
    errno = problem;
    return problem == 0 ? fd_take(&fd) : -1;
}

/* It connects to the very address that it checked, so a name gains nothing by changing it. */
static bool open_upstream(struct connection *self)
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
            self->up.to = self->down.from = connect_to(self, address);
            problem = pool_format(self->pool, "cannot connect: %s", strerror(errno));
        }
        if (self->up.to >= 0) {
            return true;
        }
    }
    return problem ? turn_away(self, "502 Bad Gateway", problem)
                   : refuse(self, "it resolves to a private, loopback or link-local address that "
                                  "its rule does not name");
}

/* Whatever is past the rule's bytes is dropped, and ends the transfer. */
static void accept_bytes(struct connection *self, struct flow *flow, const char *bytes, size_t size)
{
    size_t granted = accounts_charge(self->accounts, self->account, size);
    buffer_add(&flow->waiting, bytes, granted);
    *flow->count += (int64_t)granted;
    if (granted < size) {
        self->entry.event.allowed = false;
        self->entry.event.reason = "it was cut off at its rule's max_bytes";
        self->down.has_ended = self->up.has_ended = true;
    }
}

static void pump(struct connection *self, struct flow *flow)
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
                     flow == &self->up ? http_body_take(&self->body, chunk, (size_t)moved)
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

static void relay(struct connection *self)
{
    while (!self->down.has_ended || self->down.waiting.size > 0) {
        struct pollfd events[] = {
            interest_of(&self->up), interest_of(&self->down), {self->stop_fd, POLLIN}};
        poll(events, COUNT_OF(events), clock_ms_until(self->account->deadline_ms));
        if (events[2].revents) {
            return;
        }
        if (clock_ms_until(self->account->deadline_ms) == 0) {
            self->entry.event.reason = "it was closed when its rule expired";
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

static void forward(struct connection *self, const struct buffer *early)
{
    AUTO_BUFFER head = {0};
    if (self->request.is_tunnel) {
        buffer_add_text(&self->down.waiting, "HTTP/1.1 200 Connection established\r\n\r\n");
    } else {
        http_request_write(&self->request, &head);
    }
    self->body = http_body_begin(&self->request);
    buffer_add(&head, early->bytes, http_body_take(&self->body, early->bytes, early->size));

    /* On record before a byte leaves, in case we do not live to say how it went. */
    self->entry.event.was_sent = true;
    if (accounts_log(self->accounts, &self->entry)) {
        accept_bytes(self, &self->up, head.bytes, head.size);
        relay(self);
        accounts_log(self->accounts, &self->entry);
    }
}

static void serve(struct connection *self)
{
    AUTO_BUFFER early = {0};
    const char *head = read_head(self, &early);
    if (!head) {
        return;
    }
    const char *problem = http_request_parse(self->pool, head, &self->request);
    self->entry.event =
        (struct network_event){clock_now_ms(), self->request.method, self->request.host,
                               self->request.port, .allowed = true};
    if (problem || !(self->account = accounts_admit(self->accounts, &self->request, &problem))) {
        refuse(self, problem);
    } else if (open_upstream(self)) {
        forward(self, &early);
    }
}

void connection_serve(struct accounts *accounts, int client_fd, int stop_fd)
{
    AUTO_POOL pool = {0};
    struct connection self = {
        .accounts = accounts,
        .pool = &pool,
        .stop_fd = stop_fd,
        .entry.number = -1,
        .up = {client_fd, -1, .count = &self.entry.event.bytes_sent},
        .down = {-1, client_fd, .count = &self.entry.event.bytes_received},
    };
    serve(&self);
    fd_close(&self.up.to);
    buffer_free(&self.up.waiting);
    buffer_free(&self.down.waiting);
}
