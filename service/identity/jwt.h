/* Signed tokens, through cjose. Every refusal is ERROR_UNAUTHORIZED. */
#pragma once

#include "service/identity/provider.h"

#include <cjose/jws.h>

struct jwt {
    cjose_jws_t *jws;
    json_t *claims; /* anybody's word until jwt_verify has passed */
};

#define AUTO_JWT CLEANUP(jwt_free) struct jwt

void jwt_free(struct jwt *jwt);
/* It takes only algorithms with a public key. */
bool jwt_parse(const char *text, struct jwt *out, struct error *err);
/* The signature and the times, or ERROR_BUSY. Issuer and audience are the caller's to check. */
bool jwt_verify(struct jwt *jwt, struct provider *provider, struct error *err);
