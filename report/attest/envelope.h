/* DSSE envelopes around in-toto statements. The payload is only bytes here. */
#pragma once

#include "base/data/codec.h"
#include "report/attest/key.h"

enum {
    ENVELOPE_MAX_SIZE = 256 * 1024 * 1024
};

/* A new reference. Fails rather than make an envelope that is over ENVELOPE_MAX_SIZE. */
bool envelope_seal(const struct key *key, const struct buffer *payload, json_t **out,
                   struct error *err);

/* Trusts nothing in `text`. Appends the payload only if one of the signatures is the key's. */
bool envelope_open(const struct key *key, const char *text, size_t size, struct buffer *out_payload,
                   struct error *err);
