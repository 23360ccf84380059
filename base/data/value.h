/* A YAML or JSON document as a tree. Unlike jansson's, it keeps lines, and numbers as written. */
#pragma once

#include "base/data/buffer.h"
#include "base/data/codec.h"

enum value_kind {
    VALUE_NULL,
    VALUE_BOOLEAN,
    VALUE_NUMBER, /* spelled as JSON allows */
    VALUE_STRING,
    VALUE_LIST,
    VALUE_MAP,
};

struct value {
    enum value_kind kind;
    const char *key;  /* if it is in a map */
    const char *text; /* of a boolean, number or string */
    int64_t line;
    struct {
        LIST_OF(struct value);
    } children;
};

extern const struct codec value_codec;

/* A map's value for `key`, or NULL. */
const struct value *value_get(const struct value *map, const char *key);
/* Compact, with numbers as written. Stored digests of oracle options are over these bytes. */
void value_write_json(const struct value *value, struct buffer *out);
struct value value_from_json(struct pool *pool, const json_t *json);
