/* Signing keys: Ed25519, and ECDSA on P-256 with SHA-256, in the PEM files that OpenSSL uses. */
#pragma once

#include "base/data/buffer.h"
#include "base/error.h"

#include <openssl/types.h>

enum key_type {
    KEY_ED25519,
    KEY_P256,
};

enum key_half {
    KEY_PRIVATE,
    KEY_PUBLIC,
};

/* Ends with NULL. */
extern const char *const key_type_names[];

struct key {
    enum key_type type;
    EVP_PKEY *material;
    const char *signer; /* the shell command that signs, where we have only the public half */
    bool quotes_signer; /* in errors. What it says may be secret, and is for no client */
};

#define AUTO_KEY CLEANUP(key_free) struct key

void key_free(struct key *key);

bool key_generate(enum key_type type, struct key *out, struct error *err);
/* Writes both files or neither, and never over one that exists. */
bool key_save(const struct key *key, const char *private_path, const char *public_path,
              struct error *err);
/* Never asks for a passphrase: an encrypted key is an error. */
bool key_load(const char *path, enum key_half half, struct key *out, struct error *err);
/* The private half, or with a `signer` the public one. */
bool key_load_for_signing(const char *path, const char *signer, struct key *out, struct error *err);

/* `out` must be empty. */
bool key_sign(const struct key *key, const struct buffer *message, struct buffer *out,
              struct error *err);
bool key_has_signed(const struct key *key, const struct buffer *message,
                    const struct buffer *signature);
