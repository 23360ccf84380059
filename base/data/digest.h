/* SHA-256, as lower-case hex. */
#pragma once

#include "base/error.h"

#include <openssl/sha.h>

enum {
    DIGEST_HEX_LENGTH = 64
};

/* A zeroed digest is "none". */
struct digest {
    char hex[DIGEST_HEX_LENGTH + 1];
};

struct hasher {
    SHA256_CTX context;
    bool has_begun;
};

/* A zeroed hasher is ready for use. */
void hasher_add(struct hasher *hasher, const void *bytes, size_t size);
/* Adds a text and its NUL, so that consecutive texts cannot run together. NULL counts as "". */
void hasher_add_text(struct hasher *hasher, const char *text);
struct digest hasher_finish(struct hasher *hasher);

struct digest digest_of(const void *bytes, size_t size);

/* Reads `from` to its end and hashes it, writing the same bytes to `to` unless that is -1. */
bool digest_copy(int from, int to, struct digest *out_digest, int64_t *out_size, struct error *err);

/* Accepts 64 hex digits in either case, with or without "sha256:". */
bool digest_parse(const char *text, struct digest *out);
bool digest_is_set(const struct digest *digest);
bool digest_equal(const struct digest *left, const struct digest *right);
