/* DSSE envelopes around in-toto statements. The payload is only bytes here. */
#pragma once

#include "base/data/codec.h"
#include "report/attest/key.h"

enum {
    ENVELOPE_MAX_SIZE = 512 * 1024 * 1024,
    ENVELOPE_MAX_PAYLOAD = (ENVELOPE_MAX_SIZE - 1024) / 4 * 3, /* leaves room for the rest */
};

/* Ed25519 needs all of a payload in memory. It is there once, and its base64 never is. */

/* A new reference, whose payload is deferred: its bytes move into the pool. */
bool envelope_seal(struct pool *pool, const struct key *key, struct buffer *payload, json_t **out,
                   struct error *err);

/* Takes an envelope in parts, and trusts nothing in it. A zeroed one is ready. */
struct envelope_reader {
    struct buffer text; /* less what has moved to `payload` */
    struct buffer payload;
    size_t size;
    size_t payload_at; /* in `text`, while more of it can be moved from there */
};

#define AUTO_ENVELOPE_READER CLEANUP(envelope_reader_free) struct envelope_reader

void envelope_reader_free(struct envelope_reader *reader);
/* Fails once it is over ENVELOPE_MAX_SIZE. */
bool envelope_add(struct envelope_reader *reader, const char *bytes, size_t size,
                  struct error *err);
/* Completes the reader's `payload`, and fails unless one of the signatures is the key's. */
bool envelope_open(const struct key *key, struct envelope_reader *reader, struct error *err);
/* Or gives the envelope as envelope_seal did, with no look at its signatures. */
bool envelope_relay(struct pool *pool, struct envelope_reader *reader, json_t **out);
