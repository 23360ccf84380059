/* Questions to an oracle that need no artifact. */
#pragma once

#include "oracles/client.h"
#include "quarantine/verify/evaluation.h"

/* Starts `client` afresh, with those of the oracle's files that the policy has gathered so far. */
bool oracle_introduce(struct evaluation *evaluation, const struct oracle_use *use,
                      struct oracle_client *client, struct error *err);
