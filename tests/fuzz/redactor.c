/* The first four bytes are the secret. The result must not depend on how the rest is split. */
#include "base/text/redactor.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void redact(const struct redactor *redactor, const uint8_t *data, size_t size, size_t step,
                   struct buffer *out)
{
    struct redaction redaction = {.redactor = redactor};
    for (size_t at = 0; at < size; at += step) {
        redaction_feed(&redaction, data + at, MIN(step, size - at), out);
    }
    redaction_finish(&redaction, out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum {
        SECRET_SIZE = 4
    };
    if (size < SECRET_SIZE || memchr(data, 0, SECRET_SIZE)) {
        return 0;
    }
    AUTO_POOL pool = {0};
    struct pairs secrets = {0};
    pairs_set(&pool, &secrets, "A", pool_bytes(&pool, data, SECRET_SIZE));
    pairs_set(&pool, &secrets, "B", "abab%\\");
    const struct redactor *redactor = redactor_new(&pool, &secrets);

    AUTO_BUFFER whole = {0};
    AUTO_BUFFER split = {0};
    redact(redactor, data, size, size, &whole);
    redact(redactor, data, size, 1, &split);
    if (whole.bytes[0] != '[' || whole.size != split.size ||
        memcmp(whole.bytes, split.bytes, whole.size) != 0) {
        abort();
    }
    return 0;
}
