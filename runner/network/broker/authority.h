/* A certificate authority for one sandbox. Its key is made in the broker, and is never written. */
#pragma once

#include "base/data/pool.h"
#include "base/error.h"

#include <openssl/ssl.h>

struct authority {
    EVP_PKEY *key;
    X509 *certificate;
    EVP_PKEY *server_key; /* one serves every host */
    SSL_CTX *context;
};

/* It lasts as long as the process. `out_pem` is its certificate. */
bool authority_make(struct authority *out, struct pool *pool, const char **out_pem,
                    struct error *err);
/* The server's side of a connection, with a certificate for `host`; or NULL. Thread-safe. */
SSL *authority_pose_as(const struct authority *authority, const char *host);
