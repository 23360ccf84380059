/* What the connections share: the rules, what each has been used for, and the log. Thread-safe. */
#pragma once

#include "runner/network/http.h"
#include "runner/network/protocol.h"

#include <pthread.h>

struct account {
    const struct network_rule *rule;
    int64_t requests;
    int64_t bytes;
    int64_t deadline_ms; /* monotonic */
};

struct accounts {
    LIST_OF(struct account);
    pthread_mutex_t lock;
    int log_fd;
    int64_t logged;
};

void accounts_open(struct accounts *out, struct pool *pool, const struct network_rules *rules,
                   int log_fd);

/* Charges the request to the first rule that has room for it. Otherwise NULL, and the reason. */
struct account *accounts_admit(struct accounts *accounts, const struct http_request *request,
                               const char **out_refusal);
/* How many of `size` bytes the rule still lets through. */
size_t accounts_charge(struct accounts *accounts, struct account *account, size_t size);

/* An entry with a negative number gets the next one. False if it cannot be logged, and so may not
 * happen. */
bool accounts_log(struct accounts *accounts, struct log_entry *entry);
