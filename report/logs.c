#include "report/logs.h"

#include "base/text/encode.h"
#include "base/text/text.h"
#include "store/blobs/blobs.h"
#include "store/ledger/live_logs.h"

#include <string.h>

static bool read_from(const struct gate *gate, const struct run *run, size_t stream, int64_t offset,
                      struct buffer *out, struct error *err)
{
    const struct log_record *log =
        stream == 0 ? &run->receipt.stdout_log : &run->receipt.stderr_log;
    if (!digest_is_set(&log->sha256)) {
        return !state_is_active(run_state(run)) ||
               live_logs_read(gate->store->ledger, run->request.attempt_id, stream, offset, out,
                              err);
    }
    bool ok = blobs_read(&(struct blobs){gate->store}, &log->sha256, out, err);
    buffer_drop_front(out, MIN((size_t)offset, out->size));
    return ok;
}

/* Many readers of JSON refuse a NUL, so that goes as base64 too. */
static void put_exact(json_t *object, const char *bytes, size_t size)
{
    AUTO_POOL pool = {0};
    bool is_text = utf8_span(bytes, size) == size && !memchr(bytes, '\0', size);
    json_object_set_new(object, "exact", is_text ? json_stringn(bytes, size) : json_null());
    if (!is_text) {
        json_object_set_new(object, "exact_base64", json_string(base64_encode(&pool, bytes, size)));
    }
}

static json_t *encode_stream(const struct gate *gate, const struct run *run, size_t stream,
                             int64_t offset, size_t limit)
{
    const struct log_record *log =
        stream == 0 ? &run->receipt.stdout_log : &run->receipt.stderr_log;
    AUTO_BUFFER whole = {0};
    AUTO_BUFFER text = {0};
    struct error err;
    if (!run_check_bytes_kept(run, &err) || !read_from(gate, run, stream, offset, &whole, &err)) {
        return json_pack("{s:n, s:b, s:o}", "text", "truncated", false, "problem",
                         json_from_text(err.message));
    }
    size_t start = whole.size - MIN(whole.size, limit);
    for (int step = 0; step < 3 && start > 0 && (whole.bytes[start] & 0xc0) == 0x80; step++) {
        start++;
    }
    text_escape_into(&text, buffer_text(&whole) + start, whole.size - start, ESCAPE_KEEP_LINES);
    bool exists = digest_is_set(&log->sha256) || whole.size > 0;
    json_t *object = json_pack(
        "{s:o, s:b, s:I}", "text", json_from_text(exists ? buffer_text(&text) : NULL), "truncated",
        start > 0 || log->dropped_bytes > 0, "next", (json_int_t)offset + (json_int_t)whole.size);
    if (exists) {
        put_exact(object, buffer_text(&whole) + start, whole.size - start);
    }
    return object;
}

json_t *logs_encode(const struct gate *gate, const struct run *run, struct log_offsets from,
                    size_t limit)
{
    return json_pack("{s:o, s:o}", "stdout", encode_stream(gate, run, 0, from.stream[0], limit),
                     "stderr", encode_stream(gate, run, 1, from.stream[1], limit));
}
