/*
 * Secrets in any file, text or binary. A message names the kind of secret and a fingerprint. It
 * never repeats the secret, and does not depend on where in the file that was found.
 */
#pragma once

#include "base/text/redactor.h"
#include "verifiers/content/sample.h"

/* Private keys that parse (a NOTE if under a passphrase), and tokens of well-known shapes. */
void secret_check(struct sample *sample);
/* The values that the redactor knows, reported by their names. */
void declared_secret_check(struct sample *sample, const struct redactor *redactor);
