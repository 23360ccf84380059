#include "runner/network/broker/connection.h"

#include "base/os/clock.h"

#include <string.h>

enum {
    LARGEST_HEAD = 64 * 1024,
    HEAD_TIMEOUT_MS = 60000,
    LONGEST_LOGGED_PATH = 1024
};

static const char *read_head(struct connection *self)
{
    struct buffer *unread = &self->peer.unread;
    const char *end = NULL;
    while (!(end = memmem(buffer_text(unread), unread->size, "\r\n\r\n", 4)) &&
           unread->size < LARGEST_HEAD && peer_read(&self->peer)) {
    }
    size_t size = end ? (size_t)(end - unread->bytes) + 4 : unread->size;
    const char *head = pool_bytes(self->pool, buffer_text(unread), size);
    buffer_drop_front(unread, size);
    return size > 0 ? head : NULL;
}

bool connection_forbid(struct connection *self, const char *reason)
{
    self->entry.event.allowed = false;
    self->entry.event.reason = reason;
    if (self->account) {
        self->entry.event.tolerated = self->account->rule->on_refusal == ON_REFUSAL_NOTE;
    }
    return false;
}

bool connection_turn_away(struct connection *self, const char *reason)
{
    const char *body = pool_format(self->pool, "holdgate: %s\n", reason);
    const char *reply = pool_format(self->pool,
                                    "HTTP/1.1 %s\r\nContent-Type: text/plain\r\nContent-Length: "
                                    "%zu\r\nConnection: close\r\n\r\n%s",
                                    self->entry.event.allowed ? "502 Bad Gateway" : "403 Forbidden",
                                    strlen(body), body);
    self->entry.event.reason = reason;
    accounts_log(self->accounts, &self->entry);
    peer_write(&self->peer, reply, strlen(reply));
    return false;
}

/*
 * A query is where signed URLs keep their keys, so it is left out. A long path is cut at a slash,
 * since a part of a secret would not be redacted.
 */
static const char *path_to_log(struct pool *pool, const char *target)
{
    size_t length = strcspn(target, "?#");
    if (length <= LONGEST_LOGGED_PATH) {
        return pool_bytes(pool, target, length);
    }
    const char *slash = memrchr(target, '/', LONGEST_LOGGED_PATH);
    return pool_format(pool, "%.*s/...", (int)(slash - target), target);
}

/* `tunnel` is the CONNECT that this request comes inside, or NULL. */
static bool read_request(struct connection *self, const struct http_request *tunnel)
{
    const struct http_request *request = &self->request;
    const char *head = read_head(self);
    if (!head) {
        return false;
    }
    const char *problem = http_request_parse(self->pool, head, tunnel, &self->request);
    self->request.is_secure = self->peer.tls != NULL;
    self->body = http_body_begin(request);
    self->entry.event = (struct network_event){
        clock_now_ms(),  request->method,
        request->host,   request->port,
        .allowed = true, .path = request->path ? path_to_log(self->pool, request->path) : NULL};
    return !problem || connection_forbid(self, problem) || connection_turn_away(self, problem);
}

/* Nothing goes out for the tunnel itself, so only the request inside it is counted and logged. */
static bool enter_tunnel(struct connection *self, const struct authority *authority)
{
    static const char established[] = "HTTP/1.1 200 Connection established\r\n\r\n";
    struct http_request tunnel = self->request;
    if (peer_write(&self->peer, established, strlen(established)) &&
        peer_accept_tls(&self->peer, authority, tunnel.host)) {
        return read_request(self, &tunnel);
    }
    self->entry.event.reason = "TLS with the broker failed; the program must trust $SSL_CERT_FILE";
    accounts_log(self->accounts, &self->entry);
    return false;
}

static void serve(struct connection *self, const struct authority *authority)
{
    if (!read_request(self, NULL) ||
        (self->request.is_tunnel && accounts_look_inside(self->accounts, &self->request) &&
         !enter_tunnel(self, authority))) {
        return;
    }
    self->account = accounts_admit(self->accounts, &self->request, &self->entry.event);
    if (!self->account) {
        connection_turn_away(self, self->entry.event.reason);
    } else if (self->account->rule->tls == TLS_TUNNEL) {
        relay_serve(self);
    } else {
        exchange_serve(self);
    }
}

void connection_serve(struct accounts *accounts, const struct authority *authority, int client_fd,
                      int stop_fd)
{
    AUTO_POOL pool = {0};
    struct connection self = {
        .accounts = accounts,
        .pool = &pool,
        .peer = {client_fd, stop_fd, clock_monotonic_ms() + HEAD_TIMEOUT_MS},
        .entry.number = -1,
    };
    serve(&self, authority);
    peer_finish(&self.peer);
}
