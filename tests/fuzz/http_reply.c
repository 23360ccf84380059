/* However a server frames and splits a reply, the credential is not in what the job gets. */
#include "runner/network/reply.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char secret[] = "s3cr3t";

/* Unchunked, so that a secret that was split across pieces would show. */
static void pass_on(const char *bytes, size_t size, size_t step, struct buffer *out)
{
    static struct pool pool;
    static const struct redactor *redactor;
    if (!redactor) {
        redactor = redactor_new(&pool, &(struct pairs){&(struct pair){"KEY", secret}, 1});
    }
    struct http_reply reply = {{redactor}, .length = -1};
    size_t at = 0;
    for (const char *end = NULL;
         !reply.head_is_whole && (end = memchr(bytes + at, '\n', size - at));
         at = (size_t)(end - bytes) + 1) {
        if (!http_reply_take_line(&reply, bytes + at, (size_t)(end - bytes) + 1 - at)) {
            break;
        }
    }
    if (reply.head_is_whole) {
        for (; at < size; at += step) {
            http_reply_take_body(&reply, bytes + at, MIN(step, size - at), out);
        }
        http_reply_finish(&reply, out);
    }
    http_reply_free(&reply);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUFFER whole = {0};
    AUTO_BUFFER pieces = {0};
    pass_on((const char *)data, size, size, &whole);
    pass_on((const char *)data, size, 1, &pieces);
    if (whole.size != pieces.size ||
        memcmp(buffer_text(&whole), buffer_text(&pieces), whole.size) != 0 ||
        memmem(buffer_text(&whole), whole.size, secret, strlen(secret))) {
        abort();
    }
    return 0;
}
