/* No input passes for signed; and whatever is signed comes back whole, and is safe to read. */
#include "report/attest/envelope.h"

#include "report/attest/statement.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool opens(const struct key *key, const json_t *envelope, struct buffer *out_payload)
{
    struct error err;
    char *text = must_have(json_dumps(envelope, 0));
    bool ok = envelope_open(key, text, strlen(text), out_payload, &err);
    free(text);
    return ok;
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
    const char *text = buffer_text(&input);
    if ((!key.material && !key_generate(KEY_P256, &key, &err)) ||
        envelope_open(&key, text, size, &payload, &err) ||
        !envelope_seal(&key, &input, &envelope, &err) || !opens(&key, envelope, &payload) ||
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
