/* What a row of the list of runs does not carry, and only some rows need. */
#pragma once

#include "store/ledger/ledger.h"

/* The digest of the policy's text in the attempt's newest round, or NULL if it has had none. */
bool listing_policy_text(const struct ledger *ledger, struct pool *pool, const char *attempt_id,
                         const char **out, struct error *err);
