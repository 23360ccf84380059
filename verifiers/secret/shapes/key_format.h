/*
 * The binary forms of private keys. Each parser says whether the bytes start with a whole key, and
 * describes it if so. They read structure only: arithmetic on a hostile key could take any time.
 */
#pragma once

#include "verifiers/secret/found.h"

/* PKCS#8, plain or encrypted, and the traditional RSA, DSA and EC forms. */
bool key_parse_der(const uint8_t *bytes, size_t size, struct secret *out);
bool key_parse_openssh(const uint8_t *bytes, size_t size, struct secret *out);
bool key_parse_pgp(const uint8_t *bytes, size_t size, struct secret *out);

/* Describes the key that is these bytes, and returns true. */
bool key_found(const char *kind, bool has_passphrase, const void *bytes, size_t size,
               struct secret *out);
/*
 * Where one finding stands for several keys, as for a PGP keyring, `keys` has been fed them all.
 * The digits that are shown stay those of the key in `out`, and the others come to depend on all.
 */
void key_cover_all(struct hasher *keys, struct secret *out);
