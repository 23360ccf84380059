/* The head of a request to a proxy, read strictly, and rewritten for the server. Pure functions. */
#pragma once

#include "base/data/buffer.h"
#include "base/data/list.h"

struct http_request {
    const char *method;
    const char *host; /* without brackets */
    int64_t port;
    const char *authority;
    const char *path;
    const char *version; /* passed on, or a client of HTTP/1.0 could be answered in chunks */
    struct pairs headers;
    bool is_tunnel;
    bool is_secure; /* it came inside TLS that the broker ended */
    bool is_chunked;
    int64_t body_size;
};

/*
 * `head` ends with its blank line. Returns what is wrong with it, or NULL. A request inside a
 * `tunnel`, which may be NULL, is for that tunnel's host whatever its headers say.
 */
const char *http_request_parse(struct pool *pool, const char *head,
                               const struct http_request *tunnel, struct http_request *out);
/* The first value, or NULL. */
const char *http_request_header(const struct http_request *request, const char *name);
/* Whether every server would take its body for JSON in UTF-8. */
bool http_request_is_json(const struct http_request *request);
/* Whether it concerns only the connection to a proxy, or would change the method. */
bool http_header_is_proxys(const char *name);

/* A path with its escapes decoded. Servers differ on %2F, so there are two readings. */
struct http_path {
    const char *split;  /* it is a slash */
    const char *joined; /* it stays %2F, inside its segment */
};

/* False for a path that servers could read in yet other ways, such as one with dot segments. */
bool http_path_normalize(struct pool *pool, const char *target, struct http_path *out);

/* One request to a connection, to the host that was checked, without the proxy's own headers. */
void http_request_write(const struct http_request *request, struct buffer *out);

/* Follows a request's body, to see where it ends. What comes after would be a request unchecked. */
struct http_body {
    bool is_chunked;
    enum {
        BODY_SIZE,
        BODY_EXTENSION,
        BODY_DATA,
        BODY_DATA_END,
        BODY_TRAILER,
        BODY_DONE,
        BODY_BROKEN
    } phase;
    int64_t left;
    size_t line_length;
    bool after_return;
};

struct http_body http_body_begin(const struct http_request *request);
/* How many of these bytes still belong to the body. `data`, unless NULL, gets them unframed. */
size_t http_body_take(struct http_body *body, const char *bytes, size_t size, struct buffer *data);
