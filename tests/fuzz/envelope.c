/* No input passes for signed; and whatever is signed comes back whole, and is safe to read. */
#include "report/attest/envelope.h"

#include "report/attest/statement.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* In parts, so that base64 is cut at every place. */
static bool opens_text(const struct key *key, const char *text, size_t size,
                       struct buffer *out_payload)
{
    AUTO_ENVELOPE_READER reader = {0};
    struct error err;
    for (size_t at = 0; at < size; at += 101) {
        envelope_add(&reader, text + at, MIN(size - at, 101), &err);
    }
    bool ok = envelope_open(key, &reader, &err);
    buffer_add(out_payload, reader.payload.bytes, ok ? reader.payload.size : 0);
    return ok;
}

static bool opens(const struct key *key, const json_t *envelope, struct buffer *out_payload)
{
    AUTO_BUFFER text = {0};
    json_write(envelope, JSON_STYLE_COMPACT, &text);
    return opens_text(key, text.bytes, text.size, out_payload);
}

/* The input in the place of one field, which takes it past the JSON reader. */
static bool opens_with_field(const struct key *key, const json_t *envelope, json_t *parent,
                             const char *name, const char *value)
{
    AUTO_BUFFER payload = {0};
    AUTO_JSON *original = json_incref(json_object_get(parent, name));
    json_object_set_new(parent, name, json_from_text(value));
    bool ok = opens(key, envelope, &payload);
    json_object_set(parent, name, original);
    return ok;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct key key;
    AUTO_POOL pool = {0};
    AUTO_BUFFER input = {0};
    AUTO_BUFFER payload = {0};
    AUTO_JSON *envelope = NULL;
    struct statement_claim claim;
    struct error err;
    buffer_add(&input, data, size);
    const char *text = pool_bytes(&pool, data, size);
    if ((!key.material && !key_generate(KEY_P256, &key, &err)) ||
        opens_text(&key, text, size, &payload) ||
        !envelope_seal(&pool, &key, &input, &envelope, &err) || !opens(&key, envelope, &payload) ||
        payload.size != size || memcmp(buffer_text(&payload), text, size) != 0) {
        abort();
    }
    json_t *signature = json_array_get(json_object_get(envelope, "signatures"), 0);
    /* Only an empty text is its own base64. */
    if (opens_with_field(&key, envelope, signature, "sig", text) ||
        (opens_with_field(&key, envelope, envelope, "payload", text) && size > 0)) {
        abort();
    }
    statement_read(&pool, &payload, &claim, &err);
    return 0;
}
