/* Reading what an issuer says. Issuers differ on whether an id is a number or a string. */
#pragma once

#include "base/data/codec.h"

/* Borrowed from the object; NULL unless it is a string. */
const char *claim_string(const json_t *claims, const char *name);
/* A string, integer or boolean as text in the pool, or NULL. */
const char *claim_text(struct pool *pool, const json_t *claims, const char *name);
/* The same, or each such element of a list. */
struct texts claim_values(struct pool *pool, const json_t *claims, const char *name);
bool claim_has(const json_t *claims, const char *name, const char *value);
/* Many issuers let anybody type in any address. */
void claims_drop_unverified_email(json_t *claims);
