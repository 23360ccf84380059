/* The one place where accounts and findings become a verifier's verdict and its `not_covered`. */
#pragma once

#include "store/records/verification.h"
#include "verifiers/client/inspector.h"

/* All that the verifiers said of a set of artifacts. */
struct check_results {
    const struct artifacts *artifacts;
    const struct inspection *inspection;
    const struct findings *findings; /* of every family, adjusted by the policy */
    bool skips_archive;              /* so its findings have no verification of their own */
};

/* Adds to what `verification` says already. */
void accounts_derive_verdict(struct pool *pool, const struct check_results *check_results,
                             enum family family, struct verification *verification);
