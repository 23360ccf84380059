/* The `contract` family: the artifacts against the policy's list of outputs. */
#pragma once

#include "quarantine/policy/policy.h"

void contract_check(struct pool *pool, const struct policy *policy,
                    const struct artifacts *artifacts, struct findings *out);
