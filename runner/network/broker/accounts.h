/* What the connections share: the rules, what each has been used for, and the log. Thread-safe. */
#pragma once

#include "base/text/redactor.h"
#include "runner/network/http.h"
#include "runner/network/protocol.h"

#include <pthread.h>

enum {
    MOST_KEPT_CLIENTS = 16
};

struct account {
    const struct network_rule *rule;
    int64_t requests;
    int64_t bytes;
    int64_t deadline_ms; /* monotonic */
    const char *credential_header;
    void *clients[MOST_KEPT_CLIENTS];
    size_t client_count;
};

struct accounts {
    LIST_OF(struct account);
    const struct redactor *redactor; /* of every credential */
    pthread_mutex_t lock;
    int log_fd;
    int64_t logged;
};

/* Fails for a rule that cannot be enforced. */
bool accounts_open(struct accounts *out, struct pool *pool, const struct broker_setup *setup,
                   struct error *err);
/* The time until each rule expires counts from here. */
void accounts_begin(struct accounts *accounts, int log_fd);

/* Whether a rule for this tunnel's destination must see the requests inside it. */
bool accounts_look_inside(const struct accounts *accounts, const struct http_request *tunnel);
/* Charges the request to the first rule that has room for it. Otherwise NULL: `event` says why. */
struct account *accounts_admit(struct accounts *accounts, const struct http_request *request,
                               struct network_event *event);
/* How many of `size` bytes the rule still lets through. */
size_t accounts_charge(struct accounts *accounts, struct account *account, size_t size);

/* Idle HTTP clients with their connections, which only the rule that opened them may use again. */
void *accounts_take_client(struct accounts *accounts, struct account *account);
bool accounts_keep_client(struct accounts *accounts, struct account *account, void *client);

/* An entry with a negative number gets the next one. False if it cannot be logged, and so may not
 * happen. */
bool accounts_log(struct accounts *accounts, struct log_entry *entry);
