#include "quarantine/job/streaming.h"

#include "base/os/clock.h"
#include "quarantine/verify/masking.h"
#include "store/ledger/live_logs.h"

#include <string.h>

#define INTERVAL_MS 300
#define AFTER_FAILURE_MS (5 * SECOND_MS)
#define KEY_MARK "PRIVATE KEY"
enum {
    LONGEST_KEY = 16 * 1024
};

/* Masking needs a token's whole line, and a key's whole block. */
static size_t settled_size(const char *bytes, size_t size)
{
    const char *open_key = NULL;
    size_t settled = 0;
    for (size_t start = 0, at = 0; at < size; at++) {
        if (bytes[at] != '\n' && bytes[at] != '\r') {
            continue;
        }
        const char *line = bytes + start;
        if (memmem(line, at - start, KEY_MARK, strlen(KEY_MARK))) {
            open_key = memmem(line, at - start, "END ", strlen("END ")) ? NULL : line;
        }
        open_key = open_key && line - open_key < LONGEST_KEY ? open_key : NULL;
        start = at + 1;
        settled = open_key ? settled : start;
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
