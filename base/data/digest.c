/* OpenSSL's newer interface takes 2 ms to start, in each of the processes that a run needs. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include "base/data/digest.h"

#include "base/os/fd.h"
#include "base/os/interrupt.h"
#include "base/os/progress.h"
#include "base/text/encode.h"
#include "base/text/text.h"

#include <ctype.h>
#include <string.h>

static SHA256_CTX *context_of(struct hasher *hasher)
{
    if (!hasher->has_begun) {
        hasher->has_begun = SHA256_Init(&hasher->context);
    }
    return &hasher->context;
}

void hasher_add(struct hasher *hasher, const void *bytes, size_t size)
{
    SHA256_Update(context_of(hasher), bytes, size);
}

void hasher_add_text(struct hasher *hasher, const char *text)
{
    hasher_add(hasher, text ? text : "", text ? strlen(text) + 1 : 1);
}

struct digest hasher_finish(struct hasher *hasher)
{
    uint8_t raw[SHA256_DIGEST_LENGTH];
    SHA256_Final(raw, context_of(hasher));
    hasher->has_begun = false;

    struct digest digest;
    hex_encode(raw, sizeof(raw), digest.hex);
    return digest;
}

struct digest digest_of(const void *bytes, size_t size)
{
    struct hasher hasher = {0};
    hasher_add(&hasher, bytes, size);
    return hasher_finish(&hasher);
}

bool digest_copy(int from, int to, struct digest *out_digest, int64_t *out_size, struct error *err)
{
    struct hasher hasher = {0};
    char chunk[FD_CHUNK_SIZE];
    int64_t size = 0;
    ssize_t got = 0;
    while ((got = fd_read(from, chunk, sizeof(chunk))) > 0) {
        if (!interrupt_check(err)) {
            return false;
        }
        hasher_add(&hasher, chunk, (size_t)got);
        progress_add(got);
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
