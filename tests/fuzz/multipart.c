/* An upload must read the same however its bytes arrive, and only a little of it may be kept. */
#include "service/http/multipart.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define CONTENT_TYPE "multipart/form-data; boundary=b"
#define HEAD "--b\r\nContent-Disposition: form-data; name=\"file\"; filename="
#define END "\r\n--b--"
enum {
    MOST_PENDING = 8192
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool begin_part(void *context, const char *name, const char *file_name,
                       UNUSED struct error *err)
{
    buffer_format(context, "[%s|%s]", name, file_name ? file_name : "none");
    return true;
}

static bool add_to_part(void *context, const char *bytes, size_t size, UNUSED struct error *err)
{
    struct buffer *parts = context;
    if (parts->size == 0) {
        abort(); /* no part has begun */
    }
    buffer_add(parts, bytes, size);
    return true;
}

static bool read_form(const struct buffer *body, size_t step, struct buffer *out_parts)
{
    AUTO_POOL pool = {0};
    CLEANUP(multipart_close) struct multipart reader = {0};
    struct error err;
    bool ok = multipart_open(&reader, &pool, CONTENT_TYPE,
                             (struct part_sink){begin_part, add_to_part, out_parts});
    for (size_t at = 0; ok && at < body->size; at += step) {
        ok = multipart_add(&reader, body->bytes + at, MIN(step, body->size - at), &err);
        if (ok && reader.pending.size > MOST_PENDING) {
            abort();
        }
    }
    return ok && multipart_finish(&reader, &err);
}

/* Whether it is a whole form, whose parts are then in `out_parts`. */
static bool read_framed(const char *before, const char *bytes, size_t size, const char *after,
                        struct buffer *out_parts)
{
    AUTO_BUFFER body = {0};
    AUTO_BUFFER piecemeal = {0};
    buffer_add_text(&body, before);
    buffer_add(&body, bytes, size);
    buffer_add_text(&body, after);
    bool is_whole = read_form(&body, body.size, out_parts);
    if (read_form(&body, 1 + size % 7, &piecemeal) != is_whole ||
        piecemeal.size != out_parts->size ||
        memcmp(buffer_text(&piecemeal), buffer_text(out_parts), piecemeal.size) != 0) {
        abort();
    }
    return is_whole;
}

static bool arrives_unchanged(const char *bytes, size_t size)
{
    static const char label[] = "[file|a]";
    AUTO_BUFFER parts = {0};
    return read_framed(HEAD "a\r\n\r\n", bytes, size, END, &parts) &&
           parts.size == strlen(label) + size &&
           memcmp(parts.bytes + strlen(label), bytes, size) == 0;
}

/* The input is tried as a Content-Type, a whole body, the rest of a part's head, and a file. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_POOL pool = {0};
    AUTO_BUFFER as_body = {0};
    AUTO_BUFFER as_head = {0};
    CLEANUP(multipart_close) struct multipart reader = {0};
    const char *bytes = pool_bytes(&pool, data, size);
    multipart_open(&reader, &pool, pool_format(&pool, "multipart/form-data;%s", bytes),
                   (struct part_sink){0});
    read_framed("", bytes, size, "", &as_body);
    read_framed(HEAD, bytes, size, "\r\n\r\n" END, &as_head);
    if (!arrives_unchanged(bytes, size) && !memmem(bytes, size, "--b", strlen("--b"))) {
        abort();
    }
    return 0;
}
