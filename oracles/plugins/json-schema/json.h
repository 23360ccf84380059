/* JSON values that lose nothing: numbers stay as written, and strings may hold NUL. */
#pragma once

#include "arena.h"

enum json_kind {
    JSON_NULL,
    JSON_BOOLEAN,
    JSON_NUMBER,
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT
};

struct json {
    enum json_kind kind;
    uint32_t line;
    uint32_t size;     /* of the text in bytes, or the count of items */
    uint32_t key_size; /* in an object */
    const char *key;
    union {
        const char *text;         /* of a scalar, with a NUL after it */
        const struct json *items; /* an object's are in the order of their keys */
    };
};

/* For findings: at most a few words. */
struct excerpt {
    char text[200];
};

bool json_is_true(const struct json *value);
bool json_is_string(const struct json *value, const char *text);
/* The count of items, which for a scalar is 0. */
size_t json_count(const struct json *value);
/* NULL if there is no such member, or `object` is NULL or no object. */
const struct json *json_find(const struct json *object, const char *key, size_t key_size);
const struct json *json_get(const struct json *object, const char *key);
/* The text of a member that is a string, or NULL. */
const char *json_get_string(const struct json *object, const char *key);
/* A member's key, as a string. */
struct json json_key(const struct json *member);

/* A total order in which 1 equals 1.0, and the order of members does not matter. */
int json_compare(const struct json *left, const struct json *right);
int json_compare_keys(const void *left, const void *right);

/* The value as JSON, cut short if it is long. */
struct excerpt json_excerpt(const struct json *value);
struct excerpt json_key_excerpt(const struct json *member);
/* Adds the step of a JSON Pointer that leads from `container` to `item`. */
void json_add_step(struct buffer *pointer, const struct json *container, const struct json *item);
/* Takes one step of a JSON Pointer, which starts at its slash. NULL if it leads nowhere. */
const struct json *json_take_step(const struct json *container, const char **pointer);

static inline bool is_continuation_byte(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}
