#include "runner/network/broker/accounts.h"

#include "base/os/clock.h"
#include "base/os/fd.h"

#include <string.h>

enum {
    MOST_LOGGED = 20000
};

void accounts_open(struct accounts *out, struct pool *pool, const struct network_rules *rules,
                   int log_fd)
{
    *out = (struct accounts){.lock = PTHREAD_MUTEX_INITIALIZER, .log_fd = log_fd};
    LIST_EACH(rule, rules) {
        int64_t left_ms =
            rule->expires_at != 0 ? rule->expires_at - clock_now_ms() : rule->expires_after_ms;
        bool expires = rule->expires_at != 0 || rule->expires_after_ms != 0;
        LIST_ADD(pool, out,
                 (struct account){rule, .deadline_ms = expires ? clock_monotonic_ms() + left_ms
                                                               : NO_DEADLINE});
    }
}

static const char *refusal_by(const struct account *account, const struct http_request *request)
{
    const struct network_rule *rule = account->rule;
    if (!rule_allows_method(rule, request->method)) {
        return request->is_tunnel ? "its rule lists methods, which cannot be enforced in a tunnel, "
                                    "and CONNECT is not among them"
                                  : "its rule does not allow this method";
    }
    if (clock_ms_until(account->deadline_ms) == 0) {
        return "its rule has expired";
    }
    if (rule->max_requests > 0 && account->requests >= rule->max_requests) {
        return "its rule's max_requests is used up";
    }
    return rule->max_bytes > 0 && account->bytes >= rule->max_bytes
               ? "its rule's max_bytes is used up"
               : NULL;
}

struct account *accounts_admit(struct accounts *accounts, const struct http_request *request,
                               const char **out_refusal)
{
    struct account *admitting = NULL;
    *out_refusal = "no rule names this host and port";
    pthread_mutex_lock(&accounts->lock);
    LIST_EACH(account, accounts) {
        if (!admitting && rule_names_destination(account->rule, request->host, request->port) &&
            !(*out_refusal = refusal_by(account, request))) {
            admitting = account;
            account->requests++;
        }
    }
    pthread_mutex_unlock(&accounts->lock);
    return admitting;
}

size_t accounts_charge(struct accounts *accounts, struct account *account, size_t size)
{
    pthread_mutex_lock(&accounts->lock);
    if (account->rule->max_bytes > 0) {
        size = MIN(size, (size_t)(account->rule->max_bytes - account->bytes));
    }
    account->bytes += (int64_t)size;
    pthread_mutex_unlock(&accounts->lock);
    return size;
}

bool accounts_log(struct accounts *accounts, struct log_entry *entry)
{
    AUTO_POOL pool = {0};
    pthread_mutex_lock(&accounts->lock);
    if (entry->number < 0 && accounts->logged <= MOST_LOGGED) {
        entry->number = accounts->logged++;
    }
    if (entry->number == MOST_LOGGED) {
        entry->event.allowed = entry->event.was_sent = false;
        entry->event.reason = "the log is full, so this request and all later ones are refused";
    }
    const char *line = pool_format(&pool, "%s\n", codec_dump(&pool, &log_entry_codec, entry));
    bool is_logged = entry->number >= 0 && fd_write_all(accounts->log_fd, line, strlen(line));
    pthread_mutex_unlock(&accounts->lock);
    return is_logged && entry->number < MOST_LOGGED;
}
