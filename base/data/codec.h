/*
 * Structs to JSON and back, from one table of fields for each struct. Decoding trusts nothing: it
 * checks every type. Unknown keys are ignored and missing ones stay zero, so records can grow.
 *
 * A `const char *` that is not UTF-8 is written escaped, with its true bytes in KEY_base64.
 */
#pragma once

#include "base/data/buffer.h"
#include "base/data/digest.h"
#include "base/data/list.h"
#include "base/error.h"

#include <jansson.h>

enum field_type {
    FIELD_TEXT,     /* const char *; NULL is null */
    FIELD_INTEGER,  /* int64_t */
    FIELD_OPTIONAL, /* int64_t; NOT_OBSERVED is null */
    FIELD_TIME,     /* int64_t milliseconds since 1970, as RFC 3339; 0 is null */
    FIELD_BOOL,
    FIELD_DIGEST, /* struct digest; none is null */
    FIELD_TEXTS,  /* struct texts */
    FIELD_PAIRS,  /* struct pairs, as an object */
    FIELD_ENUM,   /* by name */
    FIELD_STRUCT,
    FIELD_LIST, /* a LIST_OF structs */
};

#define NOT_OBSERVED INT64_C(-1)

struct field {
    const char *key;
    size_t offset;
    enum field_type type;
    const struct codec *nested; /* FIELD_STRUCT, FIELD_LIST */
    const char *const *names;   /* FIELD_ENUM; ends with NULL */
};

struct codec {
    size_t struct_size;
    const struct field *fields;
    size_t field_count;
};

// clang-format off
/* A member whose C type says how it is written. Its name is its key. */
#define FIELD(type, member) {#member, offsetof(type, member), _Generic(((type *)0)->member, \
    const char *: FIELD_TEXT, int64_t: FIELD_INTEGER, bool: FIELD_BOOL, \
    struct digest: FIELD_DIGEST, struct texts: FIELD_TEXTS, struct pairs: FIELD_PAIRS)}
#define OPTIONAL_FIELD(type, member) {#member, offsetof(type, member), FIELD_OPTIONAL}
#define TIME_FIELD(type, member) {#member, offsetof(type, member), FIELD_TIME}
#define ENUM_FIELD(type, member, names) {#member, offsetof(type, member), FIELD_ENUM, NULL, names}
#define STRUCT_FIELD(type, member, codec) {#member, offsetof(type, member), FIELD_STRUCT, &(codec)}
#define LIST_FIELD(type, member, codec) {#member, offsetof(type, member), FIELD_LIST, &(codec)}
#define CODEC(type, fields) {sizeof(type), fields, COUNT_OF(fields)}
// clang-format on

#define AUTO_JSON CLEANUP(json_decrefp) json_t

/* A new reference. */
json_t *codec_encode(const struct codec *codec, const void *value);
/* The same, with long lists deferred (deferred.h), so their items must outlive it. */
json_t *codec_defer(const struct codec *codec, const void *value);
bool codec_decode(struct pool *pool, const struct codec *codec, const json_t *json, void *out,
                  struct error *err);

/* The same, to and from compact text. */
char *codec_dump(struct pool *pool, const struct codec *codec, const void *value);
bool codec_load(struct pool *pool, const struct codec *codec, const char *text, size_t size,
                void *out, struct error *err);

enum json_style {
    JSON_STYLE_COMPACT = JSON_COMPACT,
    /* The other two are ASCII, since C1 and bidi controls could otherwise reach a terminal. */
    JSON_STYLE_ASCII = JSON_COMPACT | JSON_ENSURE_ASCII,
    JSON_STYLE_INDENTED = JSON_INDENT(2) | JSON_ENSURE_ASCII,
};

/* All at once; json_writer.h has it in parts. */
void json_write(const json_t *json, enum json_style style, struct buffer *out);

/* A JSON string from any bytes, with those that are not UTF-8 escaped; null for NULL. */
json_t *json_from_text(const char *text);
json_t *json_from_texts(const struct texts *texts);

/* The position of `name` in a NULL-terminated table, or -1. */
int names_find(const char *const *names, const char *name);
