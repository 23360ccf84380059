#include "quarantine/job/streaming.h"

#include "base/os/clock.h"
#include "quarantine/verify/masking.h"
#include "store/ledger/live_logs.h"

#include <string.h>

#define INTERVAL_MS 300
#define AFTER_FAILURE_MS (5 * SECOND_MS)
enum {
    LONGEST_KEY = 64 * 1024
};

/* How the keys that take several lines begin and end. A JSON Web Key may name its type last. */
static const struct pair key_edges[] = {
    {"-----BEGIN ", "-----END "},
    {"PuTTY-User-Key-File-", "Private-MAC:"},
    {"\"kty\":", "}"},
    {"\"d\":", "}"},
};

static bool starts_with(const char *bytes, size_t size, const char *mark)
{
    return *bytes == *mark && size >= strlen(mark) && memcmp(bytes, mark, strlen(mark)) == 0;
}

/* Masking needs a token's whole line, and a key's whole block. */
static size_t settled_size(const char *bytes, size_t size)
{
    const char *awaited = NULL;
    size_t opened = 0;
    size_t settled = 0;
    for (size_t at = 0; at < size; at++) {
        if (awaited && (starts_with(bytes + at, size - at, awaited) || at - opened > LONGEST_KEY)) {
            awaited = NULL;
        }
        for (size_t i = 0; !awaited && i < COUNT_OF(key_edges); i++) {
            awaited =
                starts_with(bytes + at, size - at, key_edges[i].key) ? key_edges[i].value : NULL;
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
