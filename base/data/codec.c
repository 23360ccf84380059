#include "base/data/codec.h"

#include "base/data/deferred.h"
#include "base/os/clock.h"
#include "base/text/encode.h"
#include "base/text/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONG_LIST = 64
};

int names_find(const char *const *names, const char *name)
{
    for (int i = 0; name && names[i]; i++) {
        if (strcmp(names[i], name) == 0) {
            return i;
        }
    }
    return -1;
}

json_t *json_from_text(const char *text)
{
    AUTO_POOL pool = {0};
    if (!text) {
        return json_null();
    }
    return must_have(json_string_nocheck(text_is_utf8(text) ? text : text_to_utf8(&pool, text)));
}

json_t *json_from_texts(const struct texts *texts)
{
    json_t *array = json_array();
    LIST_EACH(text, texts) {
        json_array_append_new(array, json_from_text(*text));
    }
    return array;
}

static json_t *encode_pairs(const struct pairs *pairs)
{
    AUTO_POOL pool = {0};
    json_t *object = json_object();
    LIST_EACH(pair, pairs) {
        json_object_set_new(object, text_to_utf8(&pool, pair->key), json_from_text(pair->value));
    }
    return object;
}

static json_t *next_text(const struct json_source *source, size_t *at)
{
    return json_from_text(((const char *const *)source->data)[(*at)++]);
}

static json_t *next_struct(const struct json_source *source, size_t *at)
{
    const struct codec *codec = source->detail;
    return codec_defer(codec, (const char *)source->data + (*at)++ * codec->struct_size);
}

static json_t *encode(const struct codec *codec, const void *value, bool defers);

/* Of structs, or without a codec of texts. */
static json_t *encode_list(const struct codec *codec, const void *member, bool defers)
{
    struct any_list list;
    memcpy(&list, member, sizeof(list));
    if (defers && list.count >= LONG_LIST) {
        return json_defer(
            (struct json_source){codec ? next_struct : next_text, list.items, list.count, codec});
    }
    json_t *array = codec ? json_array() : json_from_texts(member);
    for (size_t i = 0; codec && i < list.count; i++) {
        json_array_append_new(array, encode(codec, list.items + i * codec->struct_size, defers));
    }
    return array;
}

static json_t *encode_member(const struct field *field, const void *member, bool defers)
{
    const int64_t *number = member;
    switch (field->type) {
    case FIELD_TEXT:
        return json_from_text(*(const char *const *)member);
    case FIELD_INTEGER:
        return json_integer(*number);
    case FIELD_OPTIONAL:
        return *number == NOT_OBSERVED ? json_null() : json_integer(*number);
    case FIELD_TIME:
        return *number == 0 ? json_null() : json_string(time_format(*number).text);
    case FIELD_BOOL:
        return json_boolean(*(const bool *)member);
    case FIELD_DIGEST:
        return digest_is_set(member) ? json_string(member) : json_null();
    case FIELD_PAIRS:
        return encode_pairs(member);
    case FIELD_ENUM:
        return json_string(field->names[*(const unsigned *)member]);
    case FIELD_STRUCT:
        return encode(field->nested, member, defers);
    case FIELD_TEXTS:
    case FIELD_LIST:
        return encode_list(field->nested, member, defers);
    }
    return NULL;
}

/* The true bytes of a text, or of a list of texts joined by NULs, if JSON cannot hold them. */
static const char *encode_true_bytes(struct pool *pool, const struct field *field,
                                     const void *member)
{
    struct texts texts = {0};
    if (field->type == FIELD_TEXTS) {
        texts = *(const struct texts *)member;
    } else if (field->type == FIELD_TEXT && *(const char *const *)member) {
        texts = (struct texts){.items = (const char **)member, .count = 1};
    }

    bool all_utf8 = true;
    LIST_EACH(text, &texts) {
        all_utf8 = all_utf8 && text_is_utf8(*text);
    }
    if (all_utf8) {
        return NULL;
    }
    AUTO_BUFFER joined = {0};
    LIST_EACH(text, &texts) {
        buffer_add(&joined, *text, strlen(*text) + 1);
    }
    return base64_encode(pool, joined.bytes, joined.size - 1);
}

static json_t *encode(const struct codec *codec, const void *value, bool defers)
{
    AUTO_POOL pool = {0};
    json_t *object = must_have(json_object());
    for (size_t i = 0; i < codec->field_count; i++) {
        const struct field *field = &codec->fields[i];
        const void *member = (const char *)value + field->offset;
        json_object_set_new_nocheck(object, field->key,
                                    must_have(encode_member(field, member, defers)));

        const char *true_bytes = encode_true_bytes(&pool, field, member);
        if (true_bytes) {
            json_object_set_new(object, pool_format(&pool, "%s_base64", field->key),
                                json_string(true_bytes));
        }
    }
    return object;
}

json_t *codec_encode(const struct codec *codec, const void *value)
{
    return encode(codec, value, false);
}

json_t *codec_defer(const struct codec *codec, const void *value)
{
    return encode(codec, value, true);
}

static bool decode_texts(struct pool *pool, const json_t *json, struct texts *out)
{
    AUTO_WALK walk = json_walk_items(json);
    while (json_walk_next(&walk)) {
        if (!json_is_string(walk.item)) {
            return false;
        }
        /* A run's media types are mostly the same few, many times over. */
        const char *text = json_string_value(walk.item);
        const char *last = out->count > 0 ? *LIST_LAST(out) : NULL;
        LIST_ADD(pool, out, text_equal(text, last) ? last : pool_text(pool, text));
    }
    return walk.at != SOURCE_BROKEN;
}

static bool decode_pairs(struct pool *pool, const json_t *json, struct pairs *out)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)json, key, value) {
        if (!json_is_string(value)) {
            return false;
        }
        struct pair pair = {pool_text(pool, key), pool_text(pool, json_string_value(value))};
        LIST_ADD(pool, out, pair);
    }
    return json_is_object(json);
}

static bool decode_list(struct pool *pool, const struct codec *codec, const json_t *json,
                        void *member, struct error *err)
{
    AUTO_WALK walk = json_walk_items(json);
    while (json_walk_next(&walk)) {
        void *item = list_extend(pool, member, codec->struct_size);
        if (!codec_decode(pool, codec, walk.item, item, err)) {
            return false;
        }
    }
    return walk.at != SOURCE_BROKEN;
}

static bool decode_member(struct pool *pool, const struct field *field, const json_t *json,
                          void *member, struct error *err)
{
    const char *text = json_string_value(json);
    switch (field->type) {
    case FIELD_TEXT:
        *(const char **)member = pool_text(pool, text);
        return text != NULL;
    case FIELD_INTEGER:
    case FIELD_OPTIONAL:
        *(int64_t *)member = json_integer_value(json);
        return json_is_integer(json);
    case FIELD_TIME:
        return text && time_parse(text, member);
    case FIELD_BOOL:
        *(bool *)member = json_is_true(json);
        return json_is_boolean(json);
    case FIELD_DIGEST:
        return text && digest_parse(text, member);
    case FIELD_TEXTS:
        return decode_texts(pool, json, member);
    case FIELD_PAIRS:
        return decode_pairs(pool, json, member);
    case FIELD_ENUM:
        *(int *)member = names_find(field->names, text);
        return *(int *)member >= 0;
    case FIELD_STRUCT:
        return codec_decode(pool, field->nested, json, member, err);
    case FIELD_LIST:
        return decode_list(pool, field->nested, json, member, err);
    }
    return false;
}

static bool decode_true_bytes(struct pool *pool, const struct field *field, const json_t *object,
                              void *member)
{
    char key[64];
    memcpy(mempcpy(key, field->key, strnlen(field->key, sizeof(key) - sizeof("_base64"))),
           "_base64", sizeof("_base64"));
    const char *encoded = json_string_value(json_object_get(object, key));
    AUTO_BUFFER joined = {0};
    if (!encoded || !base64_decode(encoded, strlen(encoded), &joined)) {
        return !encoded;
    }

    const char *bytes = pool_bytes(pool, joined.bytes, joined.size);
    if (field->type == FIELD_TEXT) {
        *(const char **)member = bytes;
        return true;
    }
    struct texts *texts = member;
    texts->count = 0;
    for (size_t at = 0; at <= joined.size; at += strlen(bytes + at) + 1) {
        LIST_ADD(pool, texts, bytes + at);
    }
    return true;
}

bool codec_decode(struct pool *pool, const struct codec *codec, const json_t *json, void *out,
                  struct error *err)
{
    memset(out, 0, codec->struct_size);
    if (!json_is_object(json)) {
        return error_set(err, ERROR_SYSTEM, "not a JSON object");
    }
    for (size_t i = 0; i < codec->field_count; i++) {
        const struct field *field = &codec->fields[i];
        void *member = (char *)out + field->offset;
        const json_t *value = json_object_get(json, field->key);
        bool is_text = field->type == FIELD_TEXT || field->type == FIELD_TEXTS;
        if (!value || json_is_null(value)) {
            if (field->type == FIELD_OPTIONAL) {
                *(int64_t *)member = NOT_OBSERVED;
            }
        } else if (!decode_member(pool, field, value, member, err) ||
                   (is_text && !decode_true_bytes(pool, field, json, member))) {
            return error_set(err, ERROR_SYSTEM, "the field \"%s\" is not valid", field->key);
        }
    }
    return true;
}

char *codec_dump(struct pool *pool, const struct codec *codec, const void *value)
{
    AUTO_JSON *json = codec_defer(codec, value);
    AUTO_BUFFER text = {0};
    json_write(json, JSON_STYLE_COMPACT, &text);
    return pool_bytes(pool, text.bytes, text.size);
}

bool codec_load(struct pool *pool, const struct codec *codec, const char *text, size_t size,
                void *out, struct error *err)
{
    json_error_t problem;
    AUTO_JSON *json = json_read(text, size, &problem);
    if (!json) {
        return error_set(err, ERROR_SYSTEM, "not JSON: %s", problem.text);
    }
    return codec_decode(pool, codec, json, out, err);
}
