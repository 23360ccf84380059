/*
 * Secrets in any file, text or binary. A message names the kind of secret and a fingerprint. It
 * never repeats the secret, and does not depend on where in the file that was found.
 */
#pragma once

#include "base/text/redactor.h"
#include "verifiers/secret/found.h"

/* Private keys that parse (a NOTE if under a passphrase), and tokens of well-known shapes. */
enum account secret_check(struct sample *sample);
/* Finds the same secrets, and tells the witness where they lie instead of reporting them. */
void secret_locate(struct sample *sample, const struct secret_witness *witness);
/* The values that the redactor knows, reported by their names. */
void declared_secret_check(struct sample *sample, const struct redactor *redactor);
