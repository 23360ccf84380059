/* What is known of the tokens of particular issuers. */
#pragma once

#include "store/records/request.h"

/* Any member may be NULL. */
struct platform {
    const char *pipeline_owners; /* see identity_rule_check */
    const char *person_owners;
    const char *repository_claim;
    const char *commit_claim;
    const char *pipeline_claim;
    const char *pipeline_path; /* between the repository's address and that claim */
    const char *site;          /* what makes an address of the repository's name */
};

/* Adds what is known of that kind of issuer. Without a `kind`, the address decides. */
bool platform_complete(struct platform *platform, struct pool *pool, const char *kind,
                       const char *issuer_url, struct error *err);
/* In the form that the CI's variables give. Zeroed if the claims name no repository or commit. */
struct origin platform_origin(const struct platform *platform, struct pool *pool,
                              const char *issuer_url, const json_t *claims);
