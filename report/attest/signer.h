/* Having the operator's command make a signature, with a key that a KMS or a token holds. */
#pragma once

#include "report/attest/key.h"

/* Gives only a signature that `key` verifies. `out` must be empty. */
bool signer_sign(const struct key *key, const struct buffer *message, struct buffer *out,
                 struct error *err);
