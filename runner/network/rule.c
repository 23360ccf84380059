#include "runner/network/rule.h"

#include "base/text/text.h"

#include <string.h>

enum {
    HTTP_PORT = 80,
    HTTPS_PORT = 443
};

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
