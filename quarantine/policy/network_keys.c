#include "quarantine/policy/network_keys.h"

#include "base/text/glob.h"
#include "base/text/text.h"
#include "runner/network/http.h"
#include "runner/network/rule.h"

#include <arpa/inet.h>
#include <string.h>

static bool finish_credential(struct reader *reader, const struct value *value, void *object)
{
    struct credential *credential = object;
    if (!is_variable_name(credential->secret)) {
        return reader_fail(reader, value,
                           "a secret is given by the name of its variable, never by its value");
    }
    if (!credential->scheme) {
        credential->scheme = credential->user ? "Basic" : credential->header ? NULL : "Bearer";
    }
    credential->header = credential->header ? credential->header : "Authorization";
    if (!text_is_name(credential->header, "-_") || http_header_is_proxys(credential->header) ||
        text_is_one_of(credential->header, "Content-Length Transfer-Encoding")) {
        return reader_fail(reader, value, "a credential cannot go in the header \"%s\"",
                           credential->header);
    }
    if (credential->scheme && !text_is_name(credential->scheme, "-_")) {
        return reader_fail(reader, value, "scheme must be one word, such as Bearer");
    }
    return !credential->user || !strchr(credential->user, ':') ||
           reader_fail(reader, value, "user cannot hold a colon");
}

#define AT(member) offsetof(struct credential, member)
static const struct key credential_keys[] = {
    {"secret", read_text, AT(secret), .is_required = true},
    {"header", read_text, AT(header)},
    {"scheme", read_text, AT(scheme)},
    {"user", read_text, AT(user)},
    {0},
};
#undef AT
const struct section credential_section = {sizeof(struct credential), credential_keys, "secret",
                                           finish_credential};

/* A key that a tunnel cannot honour has the broker end TLS, unless the rule says otherwise. */
static bool settle_tls(struct reader *reader, const struct value *value, struct network_rule *rule)
{
    static const char needs_sight[] = "paths max_response body_schema ca credential";
    LIST_EACH(child, &value->children) {
        if (rule->tls == TLS_TUNNEL && text_is_one_of(child->key, needs_sight)) {
            if (value_get(value, "tls")) {
                return reader_fail(reader, child, "%s cannot be had with `tls: tunnel`",
                                   child->key);
            }
            rule->tls = TLS_INSPECT;
        }
    }
    if (rule->tls == TLS_NONE && rule->ca.file) {
        return reader_fail(reader, value, "ca cannot be had with `tls: none`");
    }
    return rule->tls == TLS_TUNNEL || !texts_have(&rule->methods, "CONNECT") ||
           reader_fail(
               reader, value,
               "this rule opens no tunnel, so list the methods of its requests, without CONNECT");
}

static bool is_address(const char *text)
{
    struct in6_addr address;
    return inet_pton(AF_INET, text, &address) == 1 || inet_pton(AF_INET6, text, &address) == 1;
}

static bool finish_rule(struct reader *reader, const struct value *value, void *object)
{
    static const char host_characters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_";
    struct network_rule *rule = object;
    const char *name = rule->host + (text_starts_with(rule->host, "*.") ? 2 : 0);
    if (!is_address(rule->host) && (!name[0] || name[strspn(name, host_characters)])) {
        return reader_fail(
            reader, value,
            "host must be a name, *.name or an address, with no scheme or port, not \"%s\"",
            rule->host);
    }
    LIST_EACH(address, &rule->addresses) {
        if (!is_address(*address)) {
            return reader_fail(reader, value, "\"%s\" is not an IPv4 or IPv6 address", *address);
        }
    }
    if (value_get(value, "methods") && rule->methods.count == 0) {
        return reader_fail(reader, value,
                           "methods is empty; leave it out to allow any, or remove the rule");
    }
    return (rule->port <= UINT16_MAX || reader_fail(reader, value, "port can be at most 65535")) &&
           settle_tls(reader, value, rule);
}

/* A duration from the job's start, or a date. */
static bool read_expiry(struct reader *reader, const struct key *key, const struct value *value,
                        void *member)
{
    struct network_rule *rule = member;
    return value->text && strchr(value->text, '-')
               ? read_date(reader, key, value, &rule->expires_at)
               : read_duration(reader, key, value, &rule->expires_after_ms);
}

static bool read_paths(struct reader *reader, const struct key *key, const struct value *value,
                       void *member)
{
    const struct texts *paths = member;
    if (!read_texts(reader, key, value, member)) {
        return false;
    }
    LIST_EACH(path, paths) {
        struct glob glob;
        if (**path != '/' || !glob_compile(reader->pool, *path, &glob, reader->err)) {
            return reader_fail(reader, value,
                               "a path must be a glob that begins with /, not \"%.200s\"", *path);
        }
    }
    return paths->count > 0 ||
           reader_fail(reader, value,
                       "paths is empty; leave it out to allow any, or remove the rule");
}

/* A file beside the policy, or a schema written in place. */
static bool read_schema(struct reader *reader, const struct key *key, const struct value *value,
                        void *member)
{
    AUTO_BUFFER json = {0};
    struct pinned_text *schema = member;
    if (value->kind != VALUE_MAP) {
        return read_text(reader, key, value, &schema->file);
    }
    struct value whole = *value;
    whole.key = NULL;
    value_write_json(&whole, &json);
    schema->text = pool_text(reader->pool, json.bytes);
    return true;
}

static const char *const methods[] = {"GET",    "HEAD",    "POST",    "PUT", "PATCH",
                                      "DELETE", "OPTIONS", "CONNECT", NULL};

#define AT(member) offsetof(struct network_rule, member)
static const struct key rule_keys[] = {
    {"host", read_text, AT(host), .is_required = true},
    {"port", read_count, AT(port)},
    {"methods", read_choices, AT(methods), .choices = methods},
    {"addresses", read_texts, AT(addresses)},
    {"max_requests", read_count, AT(max_requests)},
    {"max_bytes", read_size, AT(max_bytes)},
    {"expires", read_expiry},
    {"id", read_text, AT(id)},
    {"purpose", read_text, AT(purpose)},
    {"on_refusal", read_choice, AT(on_refusal), .choices = on_refusal_names},
    {"tls", read_choice, AT(tls), .choices = rule_tls_names},
    {"paths", read_paths, AT(paths)},
    {"max_response", read_size, AT(max_response_bytes)},
    {"body_schema", read_schema, AT(body_schema)},
    {"ca", read_text, AT(ca.file)},
    {"credential", read_section, AT(credential), &credential_section},
    {0},
};
#undef AT
const struct section network_rule_section = {sizeof(struct network_rule), rule_keys, "host",
                                             finish_rule};

bool read_network_rules(struct reader *reader, const struct key *key, const struct value *value,
                        void *member)
{
    struct texts ids = {0};
    if (!read_sections(reader, key, value, member)) {
        return false;
    }
    LIST_EACH(rule, (struct network_rules *)member) {
        if (!rule->id) {
            continue;
        }
        if (!text_is_name(rule->id, ".-_") || texts_have(&ids, rule->id)) {
            return reader_fail(reader, value,
                               "an id must be a word that no other rule has, not \"%s\"", rule->id);
        }
        LIST_ADD(reader->pool, &ids, rule->id);
    }
    return true;
}
