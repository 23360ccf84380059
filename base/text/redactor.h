/*
 * Finds the values of declared secrets in a stream, and replaces each by [redacted:NAME].
 *
 * A value is known as it is; in UTF-16; in hex and base64 (either alphabet, at any alignment),
 * wrapped or not; and with any of its characters, or those of its base64, escaped for a URL or
 * for JSON. Time is linear in the stream, and what is held back is bounded by the longest value.
 */
#pragma once

#include "base/data/buffer.h"
#include "base/data/list.h"

/* From names and values of at least four bytes. Immutable, so threads may share it. */
struct redactor *redactor_new(struct pool *pool, const struct pairs *secrets);
bool redactor_is_empty(const struct redactor *redactor);
char *redactor_apply(const struct redactor *redactor, struct pool *pool, const char *text);

/* One stream. Set `redactor` and zero the rest. The results are complete once it is finished. */
struct redaction {
    const struct redactor *redactor;
    void (*notify)(void *context, const char *name); /* optional: told of each occurrence */
    void *context;

    int64_t count; /* overlapping occurrences of one secret count once */
    const char *first_name;

    struct buffer pending;
    struct redaction_search *search;
};

/* Appends to `out` all that can no longer be part of a secret. With a NULL `out`, only counts. */
void redaction_feed(struct redaction *redaction, const void *bytes, size_t size,
                    struct buffer *out);
/* Appends what was held back, and frees all but the results. */
void redaction_finish(struct redaction *redaction, struct buffer *out);
