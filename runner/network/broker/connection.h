/*
 * Serving one connection from the job: one request, or one tunnel. The broker follows no redirect.
 * The job's own client does, by a new request, which is checked like any other.
 */
#pragma once

#include "runner/network/broker/accounts.h"
#include "runner/network/broker/peer.h"

#define PRIVATE_ADDRESS \
    "it resolves to a private, loopback or link-local address that its rule does not name"
#define OVER_MAX_BYTES "it was cut off at its rule's max_bytes"
#define RULE_EXPIRED "it was closed when its rule expired"

enum {
    CONNECT_TIMEOUT_MS = 15000
};

/* Gives up when `stop_fd` becomes readable. */
void connection_serve(struct accounts *accounts, const struct authority *authority, int client_fd,
                      int stop_fd);

/* The rest is for the two ways to pass an admitted request on. */

struct connection {
    struct accounts *accounts;
    struct account *account;
    struct pool *pool;
    struct peer peer;
    struct http_request request;
    struct http_body body;
    struct log_entry entry;
};

/* Marks the request as one that its rule does not allow. False. */
bool connection_forbid(struct connection *self, const char *reason);
/*
 * Logs the reason and answers with it: 403 if the request is forbidden, and otherwise 502. False.
 */
bool connection_turn_away(struct connection *self, const char *reason);

/* Byte for byte, reading nothing that comes back. */
void relay_serve(struct connection *connection);
/* Through libcurl, for a rule that looks inside requests and replies. */
void exchange_serve(struct connection *connection);
