#include "quarantine/job/streaming.h"

#include "base/os/clock.h"
#include "base/text/text.h"
#include "quarantine/verify/masking.h"
#include "store/ledger/live_logs.h"

#include <ctype.h>
#include <string.h>

#define INTERVAL_MS 300
#define AFTER_FAILURE_MS (5 * SECOND_MS)
#define WORD "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
enum {
    LONGEST_KEY = 64 * 1024,
    LONGEST_LABEL = 48,
    SHORTEST_NUMBER = 42,
};

/* A JSON Web Key's type or a private number, in any order and as any language prints them. */
static bool opens_jwk(const char *word)
{
    char name[4] = {0};
    size_t length = strspn(word, "dikpqty");
    const char *joint = word + length;
    size_t gap = length > 0 && length < sizeof(name) ? strspn(joint, " \t\"':=>") : 0;
    if (!memchr(joint, ':', gap) && !memchr(joint, '>', gap)) {
        return false;
    }
    memcpy(name, word, length);
    return text_equal(name, "kty") ||
           (text_is_one_of(name, "d p q dp dq qi") && strspn(joint + gap, WORD) >= SHORTEST_NUMBER);
}

/* If a key that may take several lines begins at this word, what ends it; or else NULL. */
static const char *end_of_key(const char *word)
{
    if (text_starts_with(word, "BEGIN ")) {
        bool is_key =
            memmem(word, strnlen(word, LONGEST_LABEL), "PRIVATE KEY", strlen("PRIVATE KEY"));
        return is_key ? "-----END " : NULL;
    }
    if (text_starts_with(word, "PuTTY-User-Key-File-")) {
        return "Private-MAC:";
    }
    return opens_jwk(word) ? "}" : NULL;
}

/* Masking needs a token's whole line, and a key's whole block. A NUL follows the bytes. */
static size_t settled_size(const char *bytes, size_t size)
{
    const char *awaited = NULL;
    size_t opened = 0;
    size_t settled = 0;
    for (size_t at = 0; at < size; at++) {
        if (awaited && (text_starts_with(bytes + at, awaited) || at - opened > LONGEST_KEY)) {
            awaited = NULL;
        }
        if (!awaited && (at == 0 || !isalnum((uint8_t)bytes[at - 1]))) {
            awaited = end_of_key(bytes + at);
            opened = at;
        }
        if (!awaited && (bytes[at] == '\n' || bytes[at] == '\r')) {
            settled = at + 1;
        }
    }
    return settled;
}

static bool send_news(struct streaming *self, size_t stream, const struct buffer *log)
{
    AUTO_BUFFER piece = {0};
    struct evaluation *evaluation = &self->attempt->evaluation;
    size_t *sent = &self->sent[stream];
    const char *news = buffer_text(log) + *sent;
    buffer_add(&piece, news, settled_size(news, log->size - *sent));
    if (piece.size == 0) {
        return true;
    }
    mask_log(evaluation, piece.bytes, piece.size);
    bool ok = live_logs_add(evaluation->gate->store->ledger, self->attempt->lease, stream,
                            (int64_t)*sent, piece.bytes, piece.size, &(struct error){0});
    *sent += ok ? piece.size : 0;
    return ok;
}

void streaming_update(struct streaming *streaming, const struct buffer logs[2])
{
    bool is_first = streaming->next_ms == 0; /* a job that ends at once then costs no write */
    if (clock_ms_until(streaming->next_ms) == 0) {
        bool ok =
            is_first || (send_news(streaming, 0, &logs[0]) && send_news(streaming, 1, &logs[1]));
        streaming->next_ms = clock_monotonic_ms() + (ok ? INTERVAL_MS : AFTER_FAILURE_MS);
    }
}
