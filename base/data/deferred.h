/*
 * JSON that is too large to hold as a tree. A deferred array makes each item when it is reached,
 * and a deferred string each piece. Either can stand anywhere in a jansson tree, but only
 * json_walk, the codecs and our own writer can look inside it. What it is made from must outlive
 * it.
 */
#pragma once

#include "base/data/pool.h"

#include <jansson.h>

#define SOURCE_BROKEN SIZE_MAX

struct json_source {
    /* A new reference, or NULL for none here. Moves `at` on, or to SOURCE_BROKEN. */
    json_t *(*next)(const struct json_source *source, size_t *at);
    const void *data;
    size_t size; /* where `at` ends */
    const void *detail;
    json_t *held; /* a reference that lasts as long as the value */
    bool is_string;
};

/* A new reference. It takes that of `held`. */
json_t *json_defer(struct json_source source);
/* Whether `json` is deferred. If so, `out` is its source. */
bool json_find_source(const json_t *json, struct json_source *out);

struct json_change {
    void (*apply)(json_t *item, const void *context);
    const void *context;
};

/* An array of changed, shallow copies of another's items. `change` must outlive it. */
json_t *json_map(json_t *array, const struct json_change *change);

/* Goes through an array's items, deferred or not. Anything else is broken. */
struct json_walk {
    struct json_source source;
    size_t at;
    json_t *item; /* until the next step */
};

#define AUTO_WALK CLEANUP(json_walk_end) struct json_walk

struct json_walk json_walk_items(const json_t *array);
bool json_walk_next(struct json_walk *walk);
void json_walk_end(struct json_walk *walk);

/*
 * Like json_loadb with no duplicate keys, but large arrays stay in `text`, deferred. Their items
 * are not known to be JSON until a walk has passed them.
 */
json_t *json_read(const char *text, size_t size, json_error_t *problem);
