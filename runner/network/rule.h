/* Where a sandbox may go through the broker. Pure functions. */
#pragma once

#include "base/data/codec.h"
#include "runner/network/address.h"
#include "runner/network/credential.h"

enum rule_tls {
    TLS_TUNNEL,  /* passed on unread */
    TLS_INSPECT, /* ended by the broker, which reads each request */
    TLS_NONE,    /* plain HTTP only, so a credential may go in the clear */
};

enum on_refusal {
    ON_REFUSAL_FAIL,
    ON_REFUSAL_NOTE,
};

extern const char *const rule_tls_names[];
extern const char *const on_refusal_names[];

/* Written in the policy, or in a file beside it that is read before the broker starts. */
struct pinned_text {
    const char *file;
    const char *text;
};

struct network_rule {
    const char *host;       /* a name, "*.name" for those beneath it, or an address */
    int64_t port;           /* 0: 80 and 443 */
    struct texts methods;   /* empty: any. CONNECT is the tunnel that HTTPS needs */
    struct texts addresses; /* private addresses that `host` may resolve to */
    int64_t max_requests;   /* these three: 0 for no limit */
    int64_t max_bytes;
    int64_t expires_after_ms; /* from the job's start */
    int64_t expires_at;
    const char *id;
    const char *purpose;
    enum on_refusal on_refusal;
    enum rule_tls tls;

    /* None of these can be had with TLS_TUNNEL. */
    struct texts paths; /* globs; empty: any */
    int64_t max_response_bytes;
    struct pinned_text body_schema;
    struct pinned_text ca; /* trusted for the server, in place of the system's roots */
    struct credential credential;
};

struct network_rules {
    LIST_OF(struct network_rule);
};

/* It holds the name of a secret, never a value. */
extern const struct codec network_rule_codec;

bool rule_names_destination(const struct network_rule *rule, const char *host, int64_t port);
bool rule_allows_method(const struct network_rule *rule, const char *method);
/* A public address, or one that the rule itself names. */
bool rule_allows_address(const struct network_rule *rule, const struct address *address);
/* Why the rule refuses this request target, or NULL. The query is not looked at. */
const char *rule_refuses_path(const struct network_rule *rule, const char *target);

bool rules_have_tls(const struct network_rules *allowed, enum rule_tls tls);
bool rules_use_secret(const struct network_rules *allowed, const char *name);
