/* Laying out what the oracles of a round are shown. */
#pragma once

#include "oracles/protocol.h"
#include "quarantine/verify/evaluation.h"

/* The receipt, the inputs, and all artifacts but those that a verifier failed. */
bool showing_prepare(struct evaluation *evaluation, struct oracle_setting *out, struct error *err);
/* Adds the last release of the policy, unless its bytes are gone or it has been rejected since. */
bool showing_add_last_release(struct evaluation *evaluation, struct oracle_setting *setting,
                              struct error *err);
/* Adds the image and the network that its programs have. */
bool showing_add_sandbox(struct evaluation *evaluation, const struct oracle_use *use,
                         struct oracle_setting *setting, struct error *err);
