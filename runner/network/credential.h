/* How a secret is presented to a server. Pure functions. */
#pragma once

#include "base/data/codec.h"

struct credential {
    const char *secret; /* its name; NULL for no credential */
    const char *header;
    const char *scheme; /* the word before the value, if any */
    const char *user;   /* if set, the value is this user's password, as Basic spells it */
};

extern const struct codec credential_codec;

/* "Name: value", or NULL for no credential. Fails if `secrets` has no value that fits a header. */
bool credential_header(struct pool *pool, const struct credential *credential,
                       const struct pairs *secrets, const char **out, struct error *err);
/* What a sandbox finds in the secret's variable, for programs that insist on one. */
const char *credential_placeholder(struct pool *pool, const char *secret);
