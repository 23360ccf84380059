#include "runner/network/broker/accounts.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "runner/network/broker/body_schema.h"

#include <string.h>

enum {
    MOST_LOGGED = 20000
};

bool accounts_open(struct accounts *out, struct pool *pool, const struct broker_setup *setup,
                   struct error *err)
{
    *out = (struct accounts){.lock = PTHREAD_MUTEX_INITIALIZER,
                             .redactor = redactor_new(pool, &setup->secrets)};
    LIST_EACH(rule, &setup->rules) {
        struct account account = {rule};
        const char *schema = rule->body_schema.text;
        const char *fault = schema ? body_schema_check(pool, schema, NULL) : NULL;
        if (fault) {
            return error_set(err, ERROR_POLICY, "the body_schema for %s is not valid: %s",
                             rule->host, fault);
        }
        if (!credential_header(pool, &rule->credential, &setup->secrets, &account.credential_header,
                               err)) {
            return false;
        }
        LIST_ADD(pool, out, account);
    }
    return true;
}

void accounts_begin(struct accounts *accounts, int log_fd)
{
    accounts->log_fd = log_fd;
    LIST_EACH(account, accounts) {
        const struct network_rule *rule = account->rule;
        int64_t left_ms =
            rule->expires_at != 0 ? rule->expires_at - clock_now_ms() : rule->expires_after_ms;
        bool expires = rule->expires_at != 0 || rule->expires_after_ms != 0;
        account->deadline_ms = expires ? clock_monotonic_ms() + left_ms : NO_DEADLINE;
    }
}

bool accounts_look_inside(const struct accounts *accounts, const struct http_request *tunnel)
{
    LIST_EACH(account, accounts) {
        if (account->rule->tls == TLS_INSPECT &&
            rule_names_destination(account->rule, tunnel->host, tunnel->port)) {
            return true;
        }
    }
    return false;
}

static const char *refusal_of_transport(const struct network_rule *rule,
                                        const struct http_request *request)
{
    if (rule->tls == TLS_NONE && (request->is_tunnel || request->is_secure)) {
        return "its rule allows only plain HTTP";
    }
    if (rule->tls == TLS_TUNNEL && request->is_secure) {
        return "another rule has the broker read HTTPS to this host, so its rule needs `tls: "
               "inspect`";
    }
    return rule->tls == TLS_INSPECT && rule->credential.secret && !request->is_secure
               ? "its rule's credential is sent only over HTTPS"
               : NULL;
}

static const char *refusal_by(const struct account *account, const struct http_request *request)
{
    const struct network_rule *rule = account->rule;
    const char *refusal = refusal_of_transport(rule, request);
    if (refusal) {
        return refusal;
    }
    if (!rule_allows_method(rule, request->method)) {
        return request->is_tunnel ? "its rule lists methods, which cannot be enforced in a tunnel; "
                                    "it needs `tls: inspect`, or CONNECT among them"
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

static const char *try_account(struct accounts *accounts, struct account *account,
                               const struct http_request *request)
{
    pthread_mutex_lock(&accounts->lock);
    const char *refusal = refusal_by(account, request);
    account->requests += !refusal;
    pthread_mutex_unlock(&accounts->lock);
    return refusal;
}

struct account *accounts_admit(struct accounts *accounts, const struct http_request *request,
                               struct network_event *event)
{
    bool is_strict = false;
    LIST_EACH(account, accounts) {
        const struct network_rule *rule = account->rule;
        if (!rule_names_destination(rule, request->host, request->port)) {
            continue;
        }
        const char *wrong_path = rule_refuses_path(rule, request->path ? request->path : "/");
        /* A rule that has the path is the one that was meant, so its reason is the one to give. */
        if (!wrong_path || !event->reason) {
            event->reason = wrong_path ? wrong_path : try_account(accounts, account, request);
            event->rule = rule->id;
        }
        if (!event->reason) {
            return account;
        }
        is_strict |= rule->on_refusal == ON_REFUSAL_FAIL;
    }
    event->allowed = false;
    event->tolerated = event->reason && !is_strict;
    event->reason = event->reason ? event->reason : "no rule names this host and port";
    return NULL;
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

void *accounts_take_client(struct accounts *accounts, struct account *account)
{
    pthread_mutex_lock(&accounts->lock);
    void *client = account->client_count > 0 ? account->clients[--account->client_count] : NULL;
    pthread_mutex_unlock(&accounts->lock);
    return client;
}

bool accounts_keep_client(struct accounts *accounts, struct account *account, void *client)
{
    pthread_mutex_lock(&accounts->lock);
    bool has_room = account->client_count < MOST_KEPT_CLIENTS;
    if (has_room) {
        account->clients[account->client_count++] = client;
    }
    pthread_mutex_unlock(&accounts->lock);
    return has_room;
}

bool accounts_log(struct accounts *accounts, struct log_entry *entry)
{
    AUTO_POOL pool = {0};
    pthread_mutex_lock(&accounts->lock);
    if (entry->number < 0 && accounts->logged <= MOST_LOGGED) {
        entry->number = accounts->logged++;
    }
    if (entry->number == MOST_LOGGED) {
        entry->event.allowed = entry->event.was_sent = entry->event.tolerated = false;
        entry->event.reason = "the log is full, so this request and all later ones are refused";
    }
    const char *line = pool_format(&pool, "%s\n", codec_dump(&pool, &log_entry_codec, entry));
    bool is_logged = entry->number >= 0 && fd_write_all(accounts->log_fd, line, strlen(line));
    pthread_mutex_unlock(&accounts->lock);
    return is_logged && entry->number < MOST_LOGGED;
}
