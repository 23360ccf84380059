/*
 * Only finds where large values begin and end. Each key and each small value is jansson's to read.
 */
#include "base/data/deferred.h"

#include <stdio.h>
#include <string.h>

enum {
    LARGE = 64 * 1024,
    MOST_LEVELS = 8, /* each is one more pass over its text */
};

struct reading {
    int level;
    json_error_t *problem;
};

static json_t *read_value(const char *at, const char *end, struct reading reading);

static bool is_space(char byte)
{
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

static const char *skip_spaces(const char *at, const char *end)
{
    while (at < end && is_space(*at)) {
        at++;
    }
    return at;
}

/* The first comma, colon or closing bracket that is outside strings and brackets; or `end`. */
static const char *find_separator(const char *at, const char *end)
{
    for (size_t depth = 0; at < end; at++) {
        if (*at == '"') {
            while (++at < end && *at != '"') {
                at += *at == '\\' && at + 1 < end;
            }
            at -= at == end;
        } else if (*at == '[' || *at == '{') {
            depth++;
        } else if (*at == ']' || *at == '}' ? depth-- == 0
                                            : depth == 0 && (*at == ',' || *at == ':')) {
            break;
        }
    }
    return at;
}

/* The data is what follows the opening bracket, and the level is held. */
static json_t *next_item(const struct json_source *source, size_t *at)
{
    const char *text = source->data;
    const char *end = text + source->size - 1;
    const char *stop = find_separator(text + *at, end);
    struct reading reading = {(int)json_integer_value(source->held)};
    json_t *item = stop == end || *stop == ',' ? read_value(text + *at, stop, reading) : NULL;
    *at = item ? (size_t)(stop + 1 - text) : SOURCE_BROKEN;
    return item;
}

/* Returns where the member ends, or NULL. */
static const char *read_member(json_t *object, const char *at, const char *end,
                               struct reading reading)
{
    const char *colon = find_separator(at, end);
    const char *stop = *colon == ':' ? find_separator(colon + 1, end) : colon;
    json_t *key = json_loadb(at, (size_t)(colon - at), JSON_DECODE_ANY, NULL);
    const char *name = json_string_value(key);
    bool is_sound =
        name && *colon == ':' && (stop == end || *stop == ',') && !json_object_get(object, name);
    if (!is_sound && reading.problem) {
        snprintf(reading.problem->text, sizeof(reading.problem->text),
                 "an object has a malformed member, or a key twice");
    }
    is_sound =
        is_sound && json_object_set_new(object, name, read_value(colon + 1, stop, reading)) == 0;
    json_decref(key);
    return is_sound ? stop : NULL;
}

/* `at` and `end` are its brackets. */
static json_t *read_object(const char *at, const char *end, struct reading reading)
{
    json_t *object = must_have(json_object());
    while (at && at < end) {
        at = read_member(object, at + 1, end, reading);
    }
    if (!at) {
        json_decref(object);
    }
    return at ? object : NULL;
}

static json_t *read_value(const char *at, const char *end, struct reading reading)
{
    at = skip_spaces(at, end);
    while (end > at && is_space(end[-1])) {
        end--;
    }
    size_t size = (size_t)(end - at);
    size_t flags = JSON_REJECT_DUPLICATES | (reading.level++ > 0 ? JSON_DECODE_ANY : 0);
    if (size < LARGE || reading.level > MOST_LEVELS || skip_spaces(at + 1, end) == end - 1) {
        return json_loadb(at, size, flags, reading.problem);
    }
    if (*at == '{' && end[-1] == '}') {
        return read_object(at, end - 1, reading);
    }
    if (*at == '[' && end[-1] == ']') {
        return json_defer((struct json_source){next_item, at + 1, size - 1,
                                               .held = must_have(json_integer(reading.level))});
    }
    return json_loadb(at, size, flags, reading.problem);
}

json_t *json_read(const char *text, size_t size, json_error_t *problem)
{
    text = text ? text : "";
    return read_value(text, text + size, (struct reading){0, problem});
}
