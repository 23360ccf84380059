/* What the broker sends on must read as the request that it checked, however the bytes arrive. */
#include "runner/network/http.h"

#include "base/text/text.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static size_t body_length(const struct http_request *request, const char *bytes, size_t size,
                          size_t step)
{
    struct http_body body = http_body_begin(request);
    size_t taken = 0;
    for (size_t at = 0; at < size; at += step) {
        taken += http_body_take(&body, bytes + at, MIN(step, size - at), NULL);
    }
    return taken;
}

/* The forwarded head names only a path. With the host put back in front, it is a proxy's again. */
static bool survives_forwarding(struct pool *pool, const struct http_request *request)
{
    AUTO_BUFFER sent = {0};
    struct http_request again;
    http_request_write(request, &sent);
    const char *head = pool_format(pool, "%s http://%s%s", request->method, request->authority,
                                   sent.bytes + strlen(request->method) + 1);
    return strstr(sent.bytes, "\r\n\r\n") == sent.bytes + sent.size - 4 &&
           !http_request_parse(pool, head, NULL, &again) && text_equal(again.host, request->host) &&
           again.port == request->port && text_equal(again.path, request->path) &&
           again.is_chunked == request->is_chunked && again.body_size == request->body_size;
}

/* Decoding again, or resolving dot segments, must change nothing of a path that was accepted. */
static bool has_one_meaning(struct pool *pool, const char *target)
{
    struct http_path path;
    struct http_path again;
    return !http_path_normalize(pool, target, &path) ||
           (http_path_normalize(pool, path.split, &again) && text_equal(again.split, path.split) &&
            !strstr(path.split, "//") && !strstr(pool_format(pool, "%s/", path.split), "/../"));
}

static bool stays_in_its_tunnel(struct pool *pool, const char *head)
{
    struct http_request inner;
    return http_request_parse(pool, head, &(struct http_request){.authority = "a:1"}, &inner) ||
           (text_equal(inner.host, "a") && inner.port == 1 && !inner.is_tunnel);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_POOL pool = {0};
    struct http_request request;
    const char *bytes = pool_bytes(&pool, data, size);
    const char *end = memmem(bytes, size, "\r\n\r\n", 4);
    size_t head_size = end ? (size_t)(end - bytes) + 4 : size;
    if (!stays_in_its_tunnel(&pool, bytes) || !has_one_meaning(&pool, bytes)) {
        abort();
    }
    if (http_request_parse(&pool, pool_bytes(&pool, bytes, head_size), NULL, &request)) {
        return 0;
    }
    http_request_is_json(&request);
    const char *body = bytes + head_size;
    size_t body_size = size - head_size;
    if (body_length(&request, body, body_size, size) != body_length(&request, body, body_size, 1) ||
        (!request.is_tunnel && !survives_forwarding(&pool, &request))) {
        abort();
    }
    return 0;
}
