/* Some of a policy acts only as files are taken in. A later round must not seem to have applied
 * that. */
#pragma once

#include "quarantine/policy/policy.h"

/* What `policy` would have done otherwise than `first` did with these artifacts, or NULL. */
const char *intake_difference(struct pool *pool, const struct policy *policy,
                              const struct policy *first, const struct artifacts *artifacts);
