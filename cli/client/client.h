/* Calls to a service. Its errors come back as ours, with their codes, and so exit as ours do. */
#pragma once

#include "base/data/codec.h"

#include <curl/curl.h>

struct client {
    struct pool *pool;
    CURL *curl;
    const char *url; /* with no final slash */
    const char *token;
    int64_t renew_at_ms;
    bool is_quiet;
    bool has_been_answered;
    int64_t deadline_ms; /* no call is tried again after this, or waited for much longer */
};

bool client_open(struct client *client, struct pool *pool, const char *url, struct error *err);
void client_close(struct client *client);

/* Takes a reply that is not JSON. `offset` goes back to 0 when the call is tried again. */
struct reply_sink {
    bool (*take)(void *context, size_t offset, const char *bytes, size_t size, struct error *err);
    void *context;
};

struct call {
    const char *path;
    struct pairs query; /* NULL values are left out */
    json_t *body;       /* makes it a POST; the reference is taken */
    curl_mime *form;    /* so does this */
    const char *idempotency_key;
    bool may_repeat; /* a POST that does no harm if it arrives twice */
    struct reply_sink sink;
    struct pool *text_pool; /* if given, it keeps the reply's text, and large arrays are deferred */

    json_t *reply; /* unless there is a sink */
    int breaks;    /* in replies that the sink had begun to take */
};

#define AUTO_CALL CLEANUP(call_free) struct call

void call_free(struct call *call);
/* Tries again while the service is busy or restarting, wherever that cannot do a thing twice. */
bool client_call(struct client *client, struct call *call, struct error *err);

/* /v1/runs/NAME, and then `rest`. */
const char *client_run_path(const struct client *client, const char *name, const char *rest);
