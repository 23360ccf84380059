/*
 * Whoever an issuer vouches for is ISSUER:NAME in the ledger. Neither a token's name nor an
 * issuer's can have a colon, so no two of them can be taken for each other.
 */
#pragma once

#include "store/ledger/tokens.h"

#include <string.h>

/*
 * Such a person's links and sessions have the person as their parent, and end when it is revoked.
 */
static inline bool token_is_vouched_for(const struct token *token)
{
    return token->parent_id && strchr(token->parent_id, ':');
}

static inline const char *token_actor(const struct token *token)
{
    return token_is_vouched_for(token) ? token->parent_id : token->name;
}
