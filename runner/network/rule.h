/* Where a job may go through the broker. Pure functions. */
#pragma once

#include "base/data/list.h"
#include "runner/network/address.h"

struct network_rule {
    const char *host;       /* a name, "*.name" for those beneath it, or an address */
    int64_t port;           /* 0: 80 and 443 */
    struct texts methods;   /* empty: any. CONNECT is the tunnel that HTTPS needs */
    struct texts addresses; /* private addresses that `host` may resolve to */
    int64_t max_requests;   /* these three: 0 for no limit */
    int64_t max_bytes;
    int64_t expires_after_ms; /* from the job's start */
    int64_t expires_at;
};

struct network_rules {
    LIST_OF(struct network_rule);
};

bool rule_names_destination(const struct network_rule *rule, const char *host, int64_t port);
bool rule_allows_method(const struct network_rule *rule, const char *method);
/* A public address, or one that the rule itself names. */
bool rule_allows_address(const struct network_rule *rule, const struct address *address);
