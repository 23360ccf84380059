/* Calls to a service. Its errors come back as ours, with their codes, and so exit as ours do. */
#pragma once

#include "store/blobs/blobs.h"

#include <curl/curl.h>

struct client {
    struct pool *pool;
    CURL *curl;
    const char *url; /* with no final slash */
    const char *token;
    bool is_quiet;
    bool has_been_answered;
    int64_t deadline_ms; /* no call is tried again after this */
};

bool client_open(struct client *client, struct pool *pool, const char *url, struct error *err);
void client_close(struct client *client);

struct call {
    const char *path;
    struct pairs query; /* NULL values are left out */
    json_t *body;       /* makes it a POST; the reference is taken */
    curl_mime *form;    /* so does this */
    const char *idempotency_key;
    bool may_repeat;           /* a POST that does no harm if it arrives twice */
    const struct blobs *blobs; /* stages the reply instead of parsing it */

    json_t *reply;
    struct digest staged;
};

#define AUTO_CALL CLEANUP(call_free) struct call

void call_free(struct call *call);
/* Tries again while the service is busy or restarting, wherever that cannot do a thing twice. */
bool client_call(struct client *client, struct call *call, struct error *err);

/* /v1/runs/NAME, and then `rest`. */
const char *client_run_path(const struct client *client, const char *name, const char *rest);
