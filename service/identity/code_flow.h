/*
 * OpenID Connect's authorization code flow, with PKCE. Its state, nonce and verifier all derive
 * from one seed that the browser keeps, so any node can finish what another began.
 */
#pragma once

#include "service/identity/issuers.h"

struct code_flow {
    struct pool *pool;
    const struct issuer *issuer;
    const char *seed;
    const char *redirect_uri;
};

/* What the issuer put in the address that it sent the browser back to. */
struct code_flow_answer {
    const char *code;
    const char *state;
    const char *iss;
};

/* Where the browser is to go. */
bool code_flow_begin(const struct code_flow *flow, const char **out_url, struct error *err);
/* Gives a new reference to what the issuer says of the person. */
bool code_flow_finish(const struct code_flow *flow, const struct code_flow_answer *answer,
                      json_t **out_claims, struct error *err);
