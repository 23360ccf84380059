/* The file that --identities names: whose word is taken for who a caller is. */
#pragma once

#include "service/identity/platform.h"
#include "service/identity/provider.h"
#include "service/identity/rules.h"

/* The desk, as it is registered with an issuer. */
struct registration {
    const char *id;
    const char *secret_file;
    const char *secret; /* NULL for a public client */
    const char *scopes;
};

struct issuer {
    const char *name;
    const char *url;
    const char *kind;
    const char *actor_claim;
    struct platform platform;
    struct registration client;
    struct identity_rules pipelines;
    struct identity_rules people;
    struct provider *provider;
    const struct value *source;
};

struct issuers {
    LIST_OF(struct issuer);
};

/* It asks no issuer anything, so one that is down cannot keep the service from starting. */
bool issuers_load(struct pool *pool, const char *path, const char *default_audience,
                  struct issuers *out, struct error *err);

/* ISSUER:NAME, where the name is that claim's value. */
bool issuer_name_actor(const struct issuer *issuer, struct pool *pool, const json_t *claims,
                       const char *claim, const char **out, struct error *err);
