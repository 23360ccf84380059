#include "quarantine/verify/masking.h"

#include <ctype.h>
#include <string.h>

/* No token or line of a key that the check knows is shorter. */
enum {
    SHORTEST_RUN = 16
};

/* Finds the next run of characters that could be one. A bare digest is not, and UTF-16 may be. */
static bool find_run(const char *bytes, size_t size, size_t *start, size_t *end)
{
    bool is_hex = true;
    for (*start = *end; *end <= size; ++*end) {
        int byte = *end < size ? (uint8_t)bytes[*end] : ' ';
        if (isalnum(byte) || strchr("_-+/=.~", byte)) {
            is_hex &= isxdigit(byte) != 0;
        } else if (*end - *start >= SHORTEST_RUN && !is_hex) {
            return true;
        } else {
            *start = *end + 1;
            is_hex = true;
        }
    }
    return false;
}

/* Most logs have no such run, and so start no reader. If that fails, every run is overwritten. */
void mask_log(struct evaluation *evaluation, char *bytes, size_t size)
{
    struct reader_client *reader = &evaluation->reader;
    size_t start = 0;
    size_t end = 0;
    reader->pool = evaluation->pool;
    reader->store = evaluation->gate->store;
    reader->timeout_ms = MINUTE_MS;
    if (find_run(bytes, size, &start, &end) &&
        !reader_client_mask(reader, bytes, size, &(struct error){0})) {
        do {
            memset(bytes + start, '*', end - start);
        } while (find_run(bytes, size, &start, &end));
    }
}

const char *mask_text(struct evaluation *evaluation, const char *text)
{
    char *copy = pool_text(evaluation->pool, text);
    if (copy) {
        mask_log(evaluation, copy, strlen(copy));
    }
    return copy;
}

/* A webhook's path is its key, and is known for one only after its host. */
void mask_requests(struct evaluation *evaluation, struct network_events *events)
{
    LIST_EACH(event, events) {
        event->reason = mask_text(evaluation, event->reason);
        if (event->path) {
            const char *url = pool_format(evaluation->pool, "%s%s", event->host, event->path);
            event->path = mask_text(evaluation, url) + strlen(event->host);
        }
    }
}
