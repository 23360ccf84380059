/* From a run to its signed attestation. */
#pragma once

#include "quarantine/gate.h"
#include "report/attest/key.h"

/* A new reference. A NULL `predicate` is the default one. */
bool attest_run(const struct gate *gate, const struct key *key, const struct run *run,
                const char *predicate, json_t **out, struct error *err);
/* For a gate, whose destinations may ask for one. The key is read each time. */
struct attester attester_for(const char *key_path, const char *signer, const char *predicate);
