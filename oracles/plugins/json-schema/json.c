#include "json.h"

#include "number.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_EXCERPT = 100
};

bool json_is_true(const struct json *value)
{
    return value->kind == JSON_BOOLEAN && value->text[0] == 't';
}

bool json_is_string(const struct json *value, const char *text)
{
    return value->kind == JSON_STRING && value->size == strlen(text) &&
           strcmp(value->text, text) == 0;
}

size_t json_count(const struct json *value)
{
    return value->kind >= JSON_ARRAY ? value->size : 0;
}

static int compare_bytes(const char *left, size_t left_size, const char *right, size_t right_size)
{
    int order = memcmp(left, right, left_size < right_size ? left_size : right_size);
    return order ? order : (left_size > right_size) - (left_size < right_size);
}

int json_compare_keys(const void *left, const void *right)
{
    const struct json *a = left;
    const struct json *b = right;
    return compare_bytes(a->key, a->key_size, b->key, b->key_size);
}

const struct json *json_find(const struct json *object, const char *key, size_t key_size)
{
    if (!object || object->kind != JSON_OBJECT) {
        return NULL;
    }
    struct json wanted = {.key = key, .key_size = (uint32_t)key_size};
    return bsearch(&wanted, object->items, object->size, sizeof(wanted), json_compare_keys);
}

const struct json *json_get(const struct json *object, const char *key)
{
    return json_find(object, key, strlen(key));
}

const char *json_get_string(const struct json *object, const char *key)
{
    const struct json *member = json_get(object, key);
    return member && member->kind == JSON_STRING ? member->text : NULL;
}

struct json json_key(const struct json *member)
{
    struct json key = *member;
    key.kind = JSON_STRING;
    key.text = member->key;
    key.size = member->key_size;
    return key;
}

int json_compare(const struct json *left, const struct json *right)
{
    if (left->kind != right->kind) {
        return (int)left->kind - (int)right->kind;
    }
    if (left->kind == JSON_NUMBER) {
        return number_compare(left->text, right->text);
    }
    if (left->kind < JSON_ARRAY) {
        return compare_bytes(left->text, left->size, right->text, right->size);
    }
    int order = (left->size > right->size) - (left->size < right->size);
    for (size_t i = 0; order == 0 && i < left->size; i++) {
        order =
            left->kind == JSON_OBJECT ? json_compare_keys(left->items + i, right->items + i) : 0;
        order = order ? order : json_compare(left->items + i, right->items + i);
    }
    return order;
}

static void write_scalar(struct buffer *out, const struct json *value)
{
    const char *quote = value->kind == JSON_STRING ? "\"" : "";
    buffer_format(out, "%s", quote);
    for (size_t i = 0; i < value->size && out->size <= LONGEST_EXCERPT; i++) {
        unsigned char byte = (unsigned char)value->text[i];
        buffer_format(out,
                      byte < ' '                    ? "\\u%04x"
                      : byte == '"' || byte == '\\' ? "\\%c"
                                                    : "%c",
                      byte);
    }
    buffer_format(out, "%s", quote);
}

static void write_value(struct buffer *out, const struct json *value)
{
    if (value->kind < JSON_ARRAY) {
        write_scalar(out, value);
        return;
    }
    buffer_add_char(out, value->kind == JSON_ARRAY ? '[' : '{');
    for (size_t i = 0; i < value->size && out->size <= LONGEST_EXCERPT; i++) {
        buffer_format(out, "%s", i > 0 ? ", " : "");
        if (value->kind == JSON_OBJECT) {
            struct json key = json_key(&value->items[i]);
            write_scalar(out, &key);
            buffer_format(out, ": ");
        }
        write_value(out, &value->items[i]);
    }
    buffer_add_char(out, value->kind == JSON_ARRAY ? ']' : '}');
}

struct excerpt json_excerpt(const struct json *value)
{
    AUTO_BUFFER text = {0};
    write_value(&text, value);
    const char *whole = buffer_text(&text);
    size_t size = text.size > LONGEST_EXCERPT ? LONGEST_EXCERPT : text.size;
    while (is_continuation_byte(whole[size])) {
        size--;
    }
    struct excerpt excerpt;
    snprintf(excerpt.text, sizeof(excerpt.text), "%.*s%s", (int)size, whole,
             size < text.size ? "..." : "");
    return excerpt;
}

struct excerpt json_key_excerpt(const struct json *member)
{
    struct json key = json_key(member);
    return json_excerpt(&key);
}

void json_add_step(struct buffer *pointer, const struct json *container, const struct json *item)
{
    if (container->kind == JSON_ARRAY) {
        buffer_format(pointer, "/%td", item - container->items);
        return;
    }
    buffer_add_char(pointer, '/');
    for (size_t i = 0; i < item->key_size; i++) {
        unsigned char byte = (unsigned char)item->key[i];
        if (byte == '~' || byte == '/') {
            buffer_format(pointer, "~%d", byte == '/');
        } else {
            buffer_format(pointer, byte < ' ' ? "\\u%04x" : "%c", byte);
        }
    }
}

const struct json *json_take_step(const struct json *container, const char **pointer)
{
    AUTO_BUFFER step = {0};
    const char *at = *pointer + 1;
    for (; *at && *at != '/'; at++) {
        if (at[0] == '~' && (at[1] == '0' || at[1] == '1')) {
            buffer_add_char(&step, *++at == '0' ? '~' : '/');
        } else {
            buffer_add_char(&step, *at);
        }
    }
    *pointer = at;
    const char *key = buffer_text(&step);
    if (container->kind != JSON_ARRAY) {
        return json_get(container, key);
    }
    bool is_index = step.size > 0 && strspn(key, "0123456789") == step.size;
    size_t index = strtoul(key, NULL, 10);
    return is_index && index < container->size ? &container->items[index] : NULL;
}
