#include "base/data/digest.h"

#include "base/data/pool.h"
#include "base/os/fd.h"
#include "base/os/interrupt.h"
#include "base/text/encode.h"
#include "base/text/text.h"

#include <ctype.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <string.h>

/* Hashing in memory fails only for want of memory. */
static void must_succeed(int status, struct hasher *hasher)
{
    must_have(status == 1 ? hasher : NULL);
}

static EVP_MD_CTX *context_of(struct hasher *hasher)
{
    if (!hasher->context) {
        hasher->context = must_have(EVP_MD_CTX_new());
        must_succeed(EVP_DigestInit_ex(hasher->context, EVP_sha256(), NULL), hasher);
    }
    return hasher->context;
}

void hasher_add(struct hasher *hasher, const void *bytes, size_t size)
{
    must_succeed(EVP_DigestUpdate(context_of(hasher), bytes, size), hasher);
}

void hasher_add_text(struct hasher *hasher, const char *text)
{
    hasher_add(hasher, text ? text : "", text ? strlen(text) + 1 : 1);
}

struct digest hasher_finish(struct hasher *hasher)
{
    uint8_t raw[SHA256_DIGEST_LENGTH];
    must_succeed(EVP_DigestFinal_ex(context_of(hasher), raw, NULL), hasher);
    hasher_free(hasher);

    struct digest digest;
    hex_encode(raw, sizeof(raw), digest.hex);
    return digest;
}

void hasher_free(struct hasher *hasher)
{
    EVP_MD_CTX_free(hasher->context);
    hasher->context = NULL;
}

struct digest digest_of(const void *bytes, size_t size)
{
    struct hasher hasher = {0};
    hasher_add(&hasher, bytes, size);
    return hasher_finish(&hasher);
}

bool digest_copy(int from, int to, struct digest *out_digest, int64_t *out_size, struct error *err)
{
    AUTO_HASHER hasher = {0};
    char chunk[FD_CHUNK_SIZE];
    int64_t size = 0;
    ssize_t got = 0;
    while ((got = fd_read(from, chunk, sizeof(chunk))) > 0) {
        if (!interrupt_check(err)) {
            return false;
        }
        hasher_add(&hasher, chunk, (size_t)got);
        if (to >= 0 && !fd_write_all(to, chunk, (size_t)got)) {
            return error_errno(err, "cannot write the copy");
        }
        size += got;
    }
    if (got < 0) {
        return error_errno(err, "cannot read it");
    }
    *out_digest = hasher_finish(&hasher);
    *out_size = size;
    return true;
}

bool digest_parse(const char *text, struct digest *out)
{
    const char *hex = text_starts_with(text, "sha256:") ? text + strlen("sha256:") : text;
    if (strlen(hex) != DIGEST_HEX_LENGTH ||
        strspn(hex, "0123456789abcdefABCDEF") != DIGEST_HEX_LENGTH) {
        return false;
    }
    for (size_t i = 0; i < sizeof(out->hex); i++) {
        out->hex[i] = (char)tolower(hex[i]);
    }
    return true;
}

bool digest_is_set(const struct digest *digest)
{
    return digest->hex[0] != '\0';
}

bool digest_equal(const struct digest *left, const struct digest *right)
{
    return strcmp(left->hex, right->hex) == 0;
}
