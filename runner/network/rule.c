#include "runner/network/rule.h"

#include "base/text/glob.h"
#include "base/text/text.h"
#include "runner/network/http.h"

#include <string.h>

enum {
    HTTP_PORT = 80,
    HTTPS_PORT = 443
};

const char *const rule_tls_names[] = {"tunnel", "inspect", "none", NULL};
const char *const on_refusal_names[] = {"fail", "note", NULL};

static const struct field pinned_fields[] = {
    FIELD(struct pinned_text, file),
    FIELD(struct pinned_text, text),
};
static const struct codec pinned_codec = CODEC(struct pinned_text, pinned_fields);

static const struct field rule_fields[] = {
    FIELD(struct network_rule, id),
    FIELD(struct network_rule, purpose),
    FIELD(struct network_rule, host),
    FIELD(struct network_rule, port),
    FIELD(struct network_rule, methods),
    FIELD(struct network_rule, addresses),
    FIELD(struct network_rule, max_requests),
    FIELD(struct network_rule, max_bytes),
    FIELD(struct network_rule, expires_after_ms),
    TIME_FIELD(struct network_rule, expires_at),
    ENUM_FIELD(struct network_rule, on_refusal, on_refusal_names),
    ENUM_FIELD(struct network_rule, tls, rule_tls_names),
    FIELD(struct network_rule, paths),
    FIELD(struct network_rule, max_response_bytes),
    STRUCT_FIELD(struct network_rule, body_schema, pinned_codec),
    STRUCT_FIELD(struct network_rule, ca, pinned_codec),
    STRUCT_FIELD(struct network_rule, credential, credential_codec),
};
const struct codec network_rule_codec = CODEC(struct network_rule, rule_fields);

static bool names_address(const char *text, const struct address *address)
{
    struct address named;
    return address_parse(text, &named) && address_equal(&named, address);
}

static bool names_host(const char *pattern, const char *host)
{
    struct address literal;
    if (address_parse(host, &literal)) {
        return names_address(pattern, &literal);
    }
    size_t length = strlen(host) - text_ends_with(host, ".");
    bool is_wild = text_starts_with(pattern, "*.");
    const char *end = pattern + is_wild;
    size_t end_length = strlen(end) - text_ends_with(end, ".");
    return (is_wild ? length > end_length : length == end_length) &&
           strncasecmp(host + length - end_length, end, end_length) == 0;
}

bool rule_names_destination(const struct network_rule *rule, const char *host, int64_t port)
{
    return names_host(rule->host, host) &&
           (rule->port != 0 ? port == rule->port : port == HTTP_PORT || port == HTTPS_PORT);
}

bool rule_allows_method(const struct network_rule *rule, const char *method)
{
    return rule->methods.count == 0 || texts_have(&rule->methods, method);
}

bool rule_allows_address(const struct network_rule *rule, const struct address *address)
{
    bool is_named = names_address(rule->host, address);
    LIST_EACH(text, &rule->addresses) {
        is_named = is_named || names_address(*text, address);
    }
    return is_named || address_is_public(address);
}

static bool has_path(struct pool *pool, const struct network_rule *rule, const char *path)
{
    LIST_EACH(pattern, &rule->paths) {
        struct glob glob;
        struct error err;
        if (glob_compile(pool, *pattern, &glob, &err) && glob_matches(&glob, path)) {
            return true;
        }
    }
    return false;
}

const char *rule_refuses_path(const struct network_rule *rule, const char *target)
{
    AUTO_POOL pool = {0};
    struct http_path path;
    if (rule->paths.count == 0) {
        return NULL;
    }
    if (!http_path_normalize(&pool, target, &path)) {
        return "servers differ on what this path means, so its rule's paths cannot be enforced";
    }
    return has_path(&pool, rule, path.split) && has_path(&pool, rule, path.joined)
               ? NULL
               : "its rule does not allow this path";
}

bool rules_have_tls(const struct network_rules *allowed, enum rule_tls tls)
{
    bool found = false;
    LIST_EACH(rule, allowed) {
        found |= rule->tls == tls;
    }
    return found;
}

bool rules_use_secret(const struct network_rules *allowed, const char *name)
{
    bool found = false;
    LIST_EACH(rule, allowed) {
        found |= text_equal(rule->credential.secret, name);
    }
    return found;
}
