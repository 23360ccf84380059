/*
 * Reading multipart/form-data (RFC 7578) as it streams in. libmicrohttpd's reader does not say
 * where a part begins, takes a body with no boundary for a whole one, and drops unquoted names.
 */
#pragma once

#include "base/data/buffer.h"
#include "base/data/pool.h"
#include "base/error.h"

struct part_sink {
    /* The names last only for the call. `file_name` may be NULL. */
    bool (*begin)(void *context, const char *name, const char *file_name, struct error *err);
    bool (*add)(void *context, const char *bytes, size_t size, struct error *err);
    void *context;
};

enum multipart_stage {
    MULTIPART_PREAMBLE,
    MULTIPART_HEAD,
    MULTIPART_BLANK_LINE,
    MULTIPART_CONTENT,
    MULTIPART_EPILOGUE,
};

struct multipart {
    struct part_sink sink;
    const char *delimiter;
    enum multipart_stage stage;
    struct buffer pending; /* what cannot be told apart until more has come */
};

/* False if `content_type` is not multipart/form-data with a boundary. */
bool multipart_open(struct multipart *out, struct pool *pool, const char *content_type,
                    struct part_sink sink);
bool multipart_add(struct multipart *reader, const char *bytes, size_t size, struct error *err);
/* Fails unless the last boundary has come. */
bool multipart_finish(const struct multipart *reader, struct error *err);
/* A zeroed reader is fine. */
void multipart_close(struct multipart *reader);
