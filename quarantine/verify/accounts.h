/* Derives the verdict and `not_covered` of a verifier that ran, from its accounts and findings. */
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

/* Sets the verdict, and adds to the findings, the evidence and `not_covered`. */
void accounts_derive_verdict(struct pool *pool, const struct check_results *check_results,
                             enum family family, struct verification *verification);
