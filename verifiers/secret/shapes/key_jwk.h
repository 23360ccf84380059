/* JSON Web Keys (RFC 7517), in JSON or as the literals of a program or a YAML file. */
#pragma once

#include "verifiers/secret/found.h"

/* Each text that the member "kty" can show as; NULL after the last. */
const char *key_jwk_prefix(size_t index);
/* Whether text[at] names the type of a private key, whose other members lie on either side. */
bool key_jwk_parse(size_t index, const char *text, size_t at, size_t end, struct secret *out);
