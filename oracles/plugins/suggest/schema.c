/* A JSON Schema that all the samples meet: their types, and the keys that none of them lacks. */
#include "suggest.h"

#include "support/call.h"
#include "support/text_file.h"

/* Deeper or wider than this, a structure is more likely data than shape. */
enum {
    DEEPEST = 8,
    MOST_KEYS = 200,
    LARGEST_SAMPLE = 256 * 1024 * 1024
};

/* A whole number in one sample may well be a fraction in the next, so all are "number". */
static const char *type_of(const json_t *value)
{
    static const char *const names[] = {
        [JSON_OBJECT] = "object",  [JSON_ARRAY] = "array", [JSON_STRING] = "string",
        [JSON_INTEGER] = "number", [JSON_REAL] = "number", [JSON_TRUE] = "boolean",
        [JSON_FALSE] = "boolean",  [JSON_NULL] = "null",
    };
    return names[json_typeof(value)];
}

static json_t *child_of(json_t *parent, const char *key)
{
    if (!json_object_get(parent, key)) {
        json_object_set_new(parent, key, json_object());
    }
    return json_object_get(parent, key);
}

/* While samples are being added, `type` and `required` are sets: objects whose keys count. */
static void widen(json_t *schema, json_t *value, int depth)
{
    const char *key = NULL;
    void *next = NULL;
    size_t index = 0;
    json_t *item = NULL;
    bool is_first_object = !json_object_get(child_of(schema, "type"), "object");
    child_of(child_of(schema, "type"), type_of(value));
    if (depth == DEEPEST) {
        return;
    }
    json_array_foreach(value, index, item) {
        widen(child_of(schema, "items"), item, depth + 1);
    }
    if (!json_is_object(value)) {
        return;
    }
    json_t *required = child_of(schema, "required");
    json_object_foreach_safe(required, next, key, item) {
        if (!json_object_get(value, key)) {
            json_object_del(required, key);
        }
    }
    json_object_foreach(value, key, item) {
        json_t *properties = child_of(schema, "properties");
        if (json_object_size(properties) < MOST_KEYS || json_object_get(properties, key)) {
            widen(child_of(properties, key), item, depth + 1);
        }
        if (is_first_object && json_object_size(required) < MOST_KEYS) {
            child_of(required, key);
        }
    }
}

static json_t *keys_of(json_t *set)
{
    json_t *list = json_array();
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach(set, key, member) {
        json_array_append_new(list, json_string(key));
    }
    return list;
}

static void finish(json_t *schema)
{
    const char *key = NULL;
    json_t *property = NULL;
    json_t *types = keys_of(json_object_get(schema, "type"));
    json_t *only = json_array_size(types) == 1 ? json_array_get(types, 0) : NULL;
    json_object_set(schema, "type", only ? only : types);
    /* Seeing nothing but null says nothing about what it is when it is there. */
    if (only && strcmp(json_string_value(only), "null") == 0) {
        json_object_del(schema, "type");
    }
    json_decref(types);

    json_object_set_new(schema, "required", keys_of(json_object_get(schema, "required")));
    if (json_array_size(json_object_get(schema, "required")) == 0) {
        json_object_del(schema, "required");
    }
    json_object_foreach(json_object_get(schema, "properties"), key, property) {
        finish(property);
    }
    if (json_object_get(schema, "items")) {
        finish(json_object_get(schema, "items"));
    }
}

static bool add_sample(const holdgate_call *call, const holdgate_file *file, json_t *schema)
{
    CLEANUP(close_descriptor) int fd = file->size <= LARGEST_SAMPLE ? call_open(call, file) : -1;
    AUTO_BUFFER text = {0};
    if (fd < 0) {
        return false;
    }
    text_file_read_all(fd, &text);

    /* One document after another, which covers JSON Lines too. */
    json_error_t progress;
    for (const char *at = buffer_text(&text); *(at += strspn(at, " \t\r\n"));
         at += progress.position) {
        json_t *value = json_loads(
            at, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL,
            &progress);
        if (!value) {
            return false;
        }
        widen(schema, value, 0);
        json_decref(value);
    }
    return true;
}

json_t *suggest_schema(const holdgate_call *call)
{
    json_auto_t *schema = json_object();
    for (size_t i = 0; i < call->subjects->count; i++) {
        if (!add_sample(call, call->subjects->items[i], schema)) {
            return NULL;
        }
    }
    if (json_object_size(schema) == 0) {
        return NULL;
    }
    finish(schema);
    return json_pack("{s:O}", "schema", schema);
}
