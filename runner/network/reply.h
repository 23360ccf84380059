/* A server's reply, as libcurl has decoded it, redacted and framed again. Pure functions. */
#pragma once

#include "base/text/redactor.h"

/* Set the first four, and zero the rest. */
struct http_reply {
    struct redaction redaction; /* with no redactor, the body is passed on still encoded */
    bool is_to_head;
    bool may_chunk;
    int64_t length; /* of the body as it was sent, or -1; needed once the body begins */

    struct buffer head;
    int status;
    bool head_is_whole;
    bool has_begun; /* something was written */
    bool is_chunked;
};

/* Takes one line of the head, with its line end. False if the reply cannot be passed on. */
bool http_reply_take_line(struct http_reply *reply, const char *bytes, size_t size);
/* These two append what may be sent, beginning with the head. */
void http_reply_take_body(struct http_reply *reply, const char *bytes, size_t size,
                          struct buffer *out);
/* Only for a whole reply: what is held back of a broken one may be the start of a secret. */
void http_reply_finish(struct http_reply *reply, struct buffer *out);
void http_reply_free(struct http_reply *reply);
