/*
 * Job-scoped credentials, from the policy's `issue` and `revoke` commands. The intent to issue is
 * on record before the command runs, so whoever recovers a crashed run knows what to revoke.
 */
#pragma once

#include "quarantine/lifecycle/attempt.h"

/* Adds each value to `secrets`. */
bool credentials_issue(struct attempt *attempt, struct pairs *secrets, struct error *err);
/* Revokes all that may have been issued, and adds the results to the run. After a crash, `secrets`
 * is empty. */
void credentials_revoke(struct attempt *attempt, const struct pairs *secrets);

/* The secrets that were to be revoked, and have not been. */
struct texts credentials_outstanding(struct pool *pool, const struct run *run);
