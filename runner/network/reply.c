#include "runner/network/reply.h"

#include "base/text/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_HEAD = 256 * 1024
};

static bool take_status(struct http_reply *reply, const char *line)
{
    const char *code = line + strcspn(line, " ");
    if (!text_starts_with(line, "HTTP/1.") || !*code || strspn(code + 1, "0123456789") != 3) {
        return false;
    }
    reply->status = (int)strtol(code, NULL, 10);
    buffer_format(&reply->head, "HTTP/1.1%s\r\n", code);
    return true;
}

static bool take_header(struct http_reply *reply, char *line)
{
    const char *name = strsep(&line, ":");
    if (!line || !*name || strpbrk(name, " \t")) {
        return false;
    }
    const char *value = line + strspn(line, " \t");
    if (text_is_one_of(name, "Transfer-Encoding")) {
        return text_is_one_of(value, "chunked"); /* any other could hide a secret */
    }
    bool is_dropped =
        text_is_one_of(name, "Connection Keep-Alive Content-Length Trailer Upgrade Alt-Svc") ||
        (reply->redaction.redactor && text_is_one_of(name, "Content-Encoding Accept-Ranges"));
    if (!is_dropped) {
        buffer_format(&reply->head, "%s: %s\r\n", name, value);
    }
    return reply->head.size <= LARGEST_HEAD;
}

bool http_reply_take_line(struct http_reply *reply, const char *bytes, size_t size)
{
    AUTO_POOL pool = {0};
    size -= size > 0 && bytes[size - 1] == '\n';
    size -= size > 0 && bytes[size - 1] == '\r';
    char *line = pool_bytes(&pool, bytes, size);
    if (reply->head_is_whole) {
        return true; /* trailers are dropped */
    }
    if (size > 0) {
        return strcspn(line, "\r\n") == size &&
               (reply->head.size == 0 ? take_status(reply, line) : take_header(reply, line));
    }
    reply->head_is_whole = reply->head.size > 0 && reply->status >= 200;
    if (!reply->head_is_whole) {
        buffer_truncate(&reply->head, 0); /* and so are interim replies */
    }
    return true;
}

static void begin(struct http_reply *reply, struct buffer *out)
{
    AUTO_POOL pool = {0};
    const struct redactor *redactor = reply->redaction.redactor;
    const char *head = buffer_text(&reply->head);
    bool is_empty = reply->status == 204 || reply->status == 304;
    buffer_add_text(out, redactor ? redactor_apply(redactor, &pool, head) : head);
    if (!is_empty && reply->length >= 0 && (!redactor || reply->is_to_head)) {
        buffer_format(out, "Content-Length: %" PRId64 "\r\n", reply->length);
    } else if (!is_empty && !reply->is_to_head && reply->may_chunk) {
        buffer_add_text(out, "Transfer-Encoding: chunked\r\n");
        reply->is_chunked = true;
    }
    buffer_add_text(out, "Connection: close\r\n\r\n");
    reply->has_begun = true;
}

static void frame(struct http_reply *reply, const char *bytes, size_t size, struct buffer *out)
{
    if (!reply->has_begun) {
        begin(reply, out);
    }
    if (size > 0 && reply->is_chunked) {
        buffer_format(out, "%zx\r\n", size);
        buffer_add(out, bytes, size);
        buffer_add_text(out, "\r\n");
    } else {
        buffer_add(out, bytes, size);
    }
}

void http_reply_take_body(struct http_reply *reply, const char *bytes, size_t size,
                          struct buffer *out)
{
    AUTO_BUFFER clean = {0};
    if (reply->redaction.redactor) {
        redaction_feed(&reply->redaction, bytes, size, &clean);
        frame(reply, buffer_text(&clean), clean.size, out);
    } else {
        frame(reply, bytes, size, out);
    }
}

void http_reply_finish(struct http_reply *reply, struct buffer *out)
{
    AUTO_BUFFER rest = {0};
    redaction_finish(&reply->redaction, &rest);
    frame(reply, buffer_text(&rest), rest.size, out);
    buffer_add_text(out, reply->is_chunked ? "0\r\n\r\n" : "");
}

void http_reply_free(struct http_reply *reply)
{
    redaction_finish(&reply->redaction, NULL);
    buffer_free(&reply->head);
}
