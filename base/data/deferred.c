#include "base/data/deferred.h"

#include <string.h>

/*
 * To jansson, a deferred value is an array of its source, as a string, and of what that holds. The
 * string begins with a byte that is never in UTF-8, so no document that we read can pass for one.
 */
#define MARK '\xff'

json_t *json_defer(struct json_source source)
{
    char bytes[1 + sizeof(source)] = {MARK};
    json_t *json = must_have(json_array());
    memcpy(bytes + 1, &source, sizeof(source));
    json_array_append_new(json, must_have(json_stringn_nocheck(bytes, sizeof(bytes))));
    json_array_append_new(json, source.held);
    return json;
}

bool json_find_source(const json_t *json, struct json_source *out)
{
    const json_t *first = json_array_get(json, 0);
    const char *bytes = json_string_value(first);
    if (!bytes || *bytes != MARK || json_string_length(first) != 1 + sizeof(*out)) {
        return false;
    }
    memcpy(out, bytes + 1, sizeof(*out));
    return true;
}

static json_t *next_held_item(const struct json_source *source, size_t *at)
{
    return json_incref(json_array_get(source->held, (*at)++));
}

struct json_walk json_walk_items(const json_t *array)
{
    struct json_source source = {next_held_item, NULL, json_array_size(array), NULL,
                                 (json_t *)array};
    json_find_source(array, &source);
    return (struct json_walk){source,
                              json_is_array(array) && !source.is_string ? 0 : SOURCE_BROKEN};
}

void json_walk_end(struct json_walk *walk)
{
    json_decref(walk->item);
    walk->item = NULL;
}

bool json_walk_next(struct json_walk *walk)
{
    json_walk_end(walk);
    while (!walk->item && walk->at < walk->source.size) {
        walk->item = walk->source.next(&walk->source, &walk->at);
    }
    return walk->item != NULL;
}

static json_t *next_changed(const struct json_source *source, size_t *at)
{
    const struct json_change *change = source->detail;
    struct json_source inner = json_walk_items(source->held).source;
    json_t *original = inner.next(&inner, at);
    json_t *item = json_copy(original);
    json_decref(original);
    if (item) {
        change->apply(item, change->context);
    }
    return item;
}

json_t *json_map(json_t *array, const struct json_change *change)
{
    struct json_walk inner = json_walk_items(array);
    return json_defer((struct json_source){
        next_changed, NULL, inner.at == 0 ? inner.source.size : 0, change, json_incref(array)});
}
