#include "report/attest/envelope.h"

#include "base/text/encode.h"
#include "base/text/text.h"

#include <string.h>

#define PAYLOAD_TYPE "application/vnd.in-toto+json"

enum {
    MAX_SIGNATURES = 16, /* each one costs a pass over the payload */
    MAX_VALUES = 1024,
    MAX_PAYLOAD_SIZE = (ENVELOPE_MAX_SIZE - 1024) / 4 * 3, /* leaves room for the rest */
};

/* DSSE's pre-authentication encoding, which binds the type to the payload. */
static void encode_signed_message(const struct buffer *payload, struct buffer *out)
{
    buffer_format(out, "DSSEv1 %zu %s %zu ", strlen(PAYLOAD_TYPE), PAYLOAD_TYPE, payload->size);
    buffer_add(out, buffer_text(payload), payload->size);
}

bool envelope_seal(const struct key *key, const struct buffer *payload, json_t **out,
                   struct error *err)
{
    AUTO_POOL pool = {0};
    AUTO_BUFFER message = {0};
    AUTO_BUFFER signature = {0};
    if (payload->size > MAX_PAYLOAD_SIZE) {
        error_record(err, ERROR_INPUT, "the attestation would be too large to verify");
        return error_advise(err, "--predicate slsa-vsa makes the smallest one");
    }
    encode_signed_message(payload, &message);
    if (!key_sign(key, &message, &signature, err)) {
        return false;
    }
    /* Verifiers pass over a signature whose keyid is not the one that they derive. */
    *out = must_have(json_pack("{s:s, s:s, s:[{s:s, s:s}]}", "payloadType", PAYLOAD_TYPE, "payload",
                               base64_encode(&pool, buffer_text(payload), payload->size),
                               "signatures", "keyid", "", "sig",
                               base64_encode(&pool, signature.bytes, signature.size)));
    return true;
}

/* A tree of tiny values takes many times the memory of its text, so they are counted first. */
static bool has_few_values(const char *text, size_t size)
{
    size_t count = 0;
    for (size_t i = 0; i < size; i++) {
        count += text[i] == ',' || text[i] == '[' || text[i] == '{';
    }
    return count <= MAX_VALUES;
}

/* DSSE allows the standard alphabet and the URL-safe one. */
static bool decode_field(const json_t *object, const char *name, struct buffer *out)
{
    AUTO_POOL pool = {0};
    char *text = pool_text(&pool, json_string_value(json_object_get(object, name)));
    for (char *at = text; at && (at = strpbrk(at, "-_")); at++) {
        *at = *at == '-' ? '+' : '/';
    }
    return text && base64_decode(text, strlen(text), out);
}

static bool is_signed(const struct key *key, const json_t *signatures, const struct buffer *payload)
{
    AUTO_BUFFER message = {0};
    encode_signed_message(payload, &message);
    for (size_t i = 0; i < json_array_size(signatures); i++) {
        AUTO_BUFFER signature = {0};
        if (decode_field(json_array_get(signatures, i), "sig", &signature) &&
            key_has_signed(key, &message, &signature)) {
            return true;
        }
    }
    return false;
}

bool envelope_open(const struct key *key, const char *text, size_t size, struct buffer *out_payload,
                   struct error *err)
{
    AUTO_BUFFER payload = {0};
    AUTO_JSON *envelope =
        has_few_values(text, size) ? json_loadb(text, size, JSON_REJECT_DUPLICATES, NULL) : NULL;
    const json_t *signatures = json_object_get(envelope, "signatures");
    if (!json_is_array(signatures) || !decode_field(envelope, "payload", &payload)) {
        return error_set(err, ERROR_INPUT, "the attestation is not a DSSE envelope");
    }
    if (!text_equal(json_string_value(json_object_get(envelope, "payloadType")), PAYLOAD_TYPE)) {
        return error_set(err, ERROR_INPUT, "the envelope's payload type is not " PAYLOAD_TYPE);
    }
    if (json_array_size(signatures) > MAX_SIGNATURES) {
        return error_set(err, ERROR_INPUT, "the envelope has over %d signatures", MAX_SIGNATURES);
    }
    if (!is_signed(key, signatures, &payload)) {
        return error_set(err, ERROR_INPUT,
                         "the attestation was not signed with this key, or has been changed since");
    }
    buffer_add(out_payload, buffer_text(&payload), payload.size);
    return true;
}
