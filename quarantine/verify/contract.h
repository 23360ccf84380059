/* The `contract` family: the artifacts against the policy's list of outputs. */
#pragma once

#include "quarantine/policy/policy.h"

void contract_check(struct pool *pool, const struct policy *policy,
                    const struct artifacts *artifacts, struct findings *out);
/* The entries that name a file outright and yet do not apply to it, in words. */
struct texts contract_shadowed(struct pool *pool, const struct policy *policy,
                               const struct artifacts *artifacts);
