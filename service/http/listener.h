/* The socket that the service listens on, and the names that it answers to. */
#pragma once

#include "service/settings.h"

struct listener {
    int fd;
    const char *port; /* that of `url`, and so the same on every node behind a load balancer */
    const char *url;  /* as clients reach it, with no final slash */
    bool speaks_tls;
    struct texts names;
};

bool listener_open(struct pool *pool, const struct settings *settings, struct listener *out,
                   struct error *err);

/* Checking the Host header against our own names defeats DNS rebinding. */
bool listener_answers_to(const struct listener *listener, const char *host_header);
/* Whether a page of that origin is one of ours. */
bool listener_is_own_origin(const struct listener *listener, const char *origin,
                            const char *host_header);
