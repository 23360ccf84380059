#include "runner/network/describe.h"

#include "base/os/clock.h"

#include <inttypes.h>

enum {
    MOST_FINDINGS = 50 /* of each verdict */
};

static void add_text(struct buffer *out, const char *words, const char *text)
{
    if (text && *text) {
        buffer_format(out, ", %s%s", words, text);
    }
}

static void add_amounts(struct buffer *out, const struct network_rule *rule)
{
    if (rule->max_requests > 0) {
        buffer_format(out, ", at most %" PRId64 " requests", rule->max_requests);
    }
    if (rule->max_bytes > 0) {
        buffer_format(out, ", at most %s in all", size_format(rule->max_bytes).text);
    }
    if (rule->max_response_bytes > 0) {
        buffer_format(out, ", at most %s a response", size_format(rule->max_response_bytes).text);
    }
    if (rule->expires_after_ms > 0) {
        buffer_format(out, ", for %s", duration_format(rule->expires_after_ms).text);
    }
    if (rule->expires_at > 0) {
        buffer_format(out, ", until %s", time_format(rule->expires_at).text);
    }
}

static const char *describe_tls(const struct network_rule *rule)
{
    if (rule->tls == TLS_TUNNEL) {
        return rule_allows_method(rule, "CONNECT") ? "HTTPS passes unread" : "no HTTPS";
    }
    return rule->tls == TLS_NONE     ? "unencrypted"
           : rule->credential.secret ? "only HTTPS, which the broker reads"
                                     : "the broker reads HTTPS";
}

const char *rule_describe(struct pool *pool, const struct network_rule *rule)
{
    AUTO_BUFFER out = {0};
    const struct credential *credential = &rule->credential;
    buffer_format(&out, "%s%s%s, port %s, %s", rule->id ? rule->id : "", rule->id ? ": " : "",
                  rule->host,
                  rule->port != 0 ? pool_format(pool, "%" PRId64, rule->port) : "80 and 443",
                  rule->methods.count > 0 ? texts_join(pool, &rule->methods, " ") : "any method");
    add_text(&out, "even at ", texts_join(pool, &rule->addresses, " "));
    add_text(&out, "only the paths ", texts_join(pool, &rule->paths, " "));
    add_text(&out, "only bodies that match ",
             rule->body_schema.file ? rule->body_schema.file : rule->body_schema.text);
    add_amounts(&out, rule);
    add_text(&out, "", describe_tls(rule));
    add_text(&out, "trusting only ", rule->ca.file);
    if (credential->secret) {
        buffer_format(&out, ", sending %s in %s", credential->secret, credential->header);
        add_text(&out, "as the user ", credential->user);
    }
    add_text(&out, "a refusal ",
             rule->on_refusal == ON_REFUSAL_NOTE ? "is only noted" : "fails the run");
    add_text(&out, "purpose: ", rule->purpose);
    return pool_text(pool, out.bytes);
}

const char *network_event_describe(struct pool *pool, const struct network_event *event)
{
    if (!event->host || !event->host[0]) {
        return "a malformed request";
    }
    return pool_format(pool, "%s %s:%" PRId64 "%s", event->method, event->host, event->port,
                       event->path ? event->path : "");
}

void network_events_find(struct pool *pool, const struct network_events *events,
                         struct findings *findings)
{
    struct texts seen[2] = {0};
    LIST_EACH(event, events) {
        struct texts *alike = &seen[event->tolerated];
        if (event->allowed || alike->count == MOST_FINDINGS) {
            continue;
        }
        const char *message =
            pool_format(pool, "%s was refused: %s%s", network_event_describe(pool, event),
                        event->reason, event->rule ? pool_format(pool, " (%s)", event->rule) : "");
        if (!texts_have(alike, message)) {
            LIST_ADD(pool, alike, message);
            findings_add(pool, findings, RULE_NETWORK_REFUSED, NULL, message)->verdict =
                event->tolerated ? VERDICT_NOTE : VERDICT_FAIL;
        }
    }
}
