#include "report/attest/envelope.h"

#include "base/data/deferred.h"
#include "base/text/encode.h"
#include "base/text/text.h"

#include <string.h>

#define PAYLOAD_TYPE "application/vnd.in-toto+json"

enum {
    MAX_SIGNATURES = 16, /* each one costs a pass over the payload */
    MAX_VALUES = 1024,
    HEAD_SIZE = 4096, /* in which a payload that is to be decoded as it comes must begin */
    PIECE_SIZE = 3 * 16 * 1024, /* needs no padding in base64 */
};

/* Makes a payload DSSE's pre-authentication encoding, which binds the type to it. */
static size_t add_preamble(struct buffer *payload)
{
    AUTO_BUFFER preamble = {0};
    size_t size = payload->size;
    buffer_format(&preamble, "DSSEv1 %zu %s %zu ", strlen(PAYLOAD_TYPE), PAYLOAD_TYPE, size);
    buffer_extend(payload, preamble.size);
    memmove(payload->bytes + preamble.size, payload->bytes, size);
    memcpy(payload->bytes, preamble.bytes, preamble.size);
    return preamble.size;
}

static json_t *next_piece(const struct json_source *source, size_t *at)
{
    AUTO_POOL pool = {0};
    size_t size = MIN(source->size - *at, PIECE_SIZE);
    const char *text = base64_encode(&pool, (const char *)source->data + *at, size);
    *at += size;
    return json_from_text(text);
}

static json_t *encode_payload(struct pool *pool, struct buffer *payload, size_t start)
{
    size_t size = payload->size;
    const char *kept = pool_adopt(pool, payload->bytes, size);
    *payload = (struct buffer){0};
    return json_defer(
        (struct json_source){next_piece, kept + start, size - start, .is_string = true});
}

bool envelope_seal(struct pool *pool, const struct key *key, struct buffer *payload, json_t **out,
                   struct error *err)
{
    AUTO_BUFFER signature = {0};
    if (payload->size > ENVELOPE_MAX_PAYLOAD) {
        error_record(err, ERROR_INPUT, "the attestation would be too large to verify");
        return error_advise(
            err, "--predicate holdgate-compact makes a smaller one, and slsa-vsa the smallest");
    }
    size_t start = add_preamble(payload);
    if (!key_sign(key, payload, &signature, err)) {
        return false;
    }
    /* Verifiers pass over a signature whose keyid is not the one that they derive. */
    *out = must_have(json_pack("{s:s, s:o, s:[{s:s, s:s}]}", "payloadType", PAYLOAD_TYPE, "payload",
                               encode_payload(pool, payload, start), "signatures", "keyid", "",
                               "sig", base64_encode(pool, signature.bytes, signature.size)));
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
static bool decode_text(const char *text, size_t size, struct buffer *out)
{
    AUTO_POOL pool = {0};
    char *copy = pool_bytes(&pool, text, size);
    for (char *at = copy; (at = strpbrk(at, "-_")); at++) {
        *at = *at == '-' ? '+' : '/';
    }
    return base64_decode(copy, size, out);
}

static bool decode_field(const json_t *object, const char *name, struct buffer *out)
{
    const char *text = json_string_value(json_object_get(object, name));
    return text && decode_text(text, strlen(text), out);
}

/* Where the payload's string begins, or 0. Jansson confirms it, by reading the head as if it ended
 * there. */
static size_t find_payload(const char *text)
{
    static const char key[] = "\"payload\"";
    AUTO_POOL pool = {0};
    const char *head = pool_bytes(&pool, text, HEAD_SIZE);
    const char *found = strstr(head, key);
    const char *quote = found ? strchr(found + strlen(key), '"') : NULL;
    int size = quote ? (int)(quote + 1 - head) : 0;
    AUTO_JSON *ended = json_loads(pool_format(&pool, "%.*s!\"}", size, head), 0, NULL);
    return text_equal(json_string_value(json_object_get(ended, "payload")), "!") ? (size_t)size : 0;
}

/* Padding, escapes and all after them stay in the text. */
static void move_payload(struct envelope_reader *reader)
{
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_";
    char *start = reader->text.bytes + reader->payload_at;
    size_t size = reader->text.size - reader->payload_at;
    size_t plain = strspn(start, alphabet);
    size_t moved = decode_text(start, plain / 4 * 4, &reader->payload) ? plain / 4 * 4 : 0;
    memmove(start, start + moved, size - moved);
    buffer_truncate(&reader->text, reader->text.size - moved);
    reader->payload_at = plain == size ? reader->payload_at : 0;
}

bool envelope_add(struct envelope_reader *reader, const char *bytes, size_t size, struct error *err)
{
    bool had_head = reader->size >= HEAD_SIZE;
    reader->size += size;
    if (reader->size > ENVELOPE_MAX_SIZE) {
        return error_set(err, ERROR_INPUT, "the attestation is too large to read");
    }
    buffer_add(&reader->text, bytes, size);
    if (!had_head && reader->size >= HEAD_SIZE) {
        reader->payload_at = find_payload(reader->text.bytes);
    }
    if (reader->payload_at > 0) {
        move_payload(reader);
    }
    return true;
}

void envelope_reader_free(struct envelope_reader *reader)
{
    buffer_free(&reader->text);
    buffer_free(&reader->payload);
    *reader = (struct envelope_reader){0};
}

/* A new reference, or NULL if it is no envelope. */
static json_t *finish_reading(struct envelope_reader *reader)
{
    const char *text = buffer_text(&reader->text);
    size_t size = reader->text.size;
    AUTO_JSON *envelope =
        has_few_values(text, size) ? json_loadb(text, size, JSON_REJECT_DUPLICATES, NULL) : NULL;
    buffer_free(&reader->text);
    bool is_whole = json_is_array(json_object_get(envelope, "signatures")) &&
                    decode_field(envelope, "payload", &reader->payload);
    return is_whole ? json_incref(envelope) : NULL;
}

bool envelope_relay(struct pool *pool, struct envelope_reader *reader, json_t **out)
{
    *out = finish_reading(reader);
    return *out &&
           json_object_set_new(*out, "payload", encode_payload(pool, &reader->payload, 0)) == 0;
}

static bool is_signed(const struct key *key, const json_t *signatures, struct buffer *payload)
{
    size_t start = add_preamble(payload);
    bool is_found = false;
    for (size_t i = 0; !is_found && i < json_array_size(signatures); i++) {
        AUTO_BUFFER signature = {0};
        is_found = decode_field(json_array_get(signatures, i), "sig", &signature) &&
                   key_has_signed(key, payload, &signature);
    }
    buffer_drop_front(payload, start);
    return is_found;
}

bool envelope_open(const struct key *key, struct envelope_reader *reader, struct error *err)
{
    AUTO_JSON *envelope = finish_reading(reader);
    const json_t *signatures = json_object_get(envelope, "signatures");
    if (!envelope) {
        return error_set(err, ERROR_INPUT, "the attestation is not a DSSE envelope");
    }
    if (!text_equal(json_string_value(json_object_get(envelope, "payloadType")), PAYLOAD_TYPE)) {
        return error_set(err, ERROR_INPUT, "the envelope's payload type is not " PAYLOAD_TYPE);
    }
    if (json_array_size(signatures) > MAX_SIGNATURES) {
        return error_set(err, ERROR_INPUT, "the envelope has over %d signatures", MAX_SIGNATURES);
    }
    return is_signed(key, signatures, &reader->payload) ||
           error_set(err, ERROR_INPUT,
                     "the attestation was not signed with this key, or has been changed since");
}
