/* The json-schema oracle's parser. It must agree with YAJL, which is laxer, on what it accepts. */
#include "json-schema/parse.h"

#include <stdlib.h>
#include <yajl/yajl_parse.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool is_json_to_yajl(const uint8_t *data, size_t size)
{
    yajl_handle parser = yajl_alloc(NULL, NULL, NULL);
    bool ok = yajl_parse(parser, data, size) == yajl_status_ok &&
              yajl_complete_parse(parser) == yajl_status_ok;
    yajl_free(parser);
    return ok;
}

/* Lookups are binary searches, so this also holds the members' order. */
static bool finds_each_member(const struct json *value)
{
    for (size_t i = 0; i < json_count(value); i++) {
        const struct json *item = &value->items[i];
        if ((value->kind == JSON_OBJECT && json_find(value, item->key, item->key_size) != item) ||
            !finds_each_member(item)) {
            return false;
        }
    }
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA arena = {0};
    struct parse_problem problem = {0};
    const struct json *value = parse_json(&arena, arena_copy(&arena, data, size), size, &problem);
    if (!value) {
        if (!problem.message[0]) {
            abort();
        }
        return 0;
    }
    json_excerpt(value);
    if (!is_json_to_yajl(data, size) || !finds_each_member(value) ||
        json_compare(value, value) != 0) {
        abort();
    }
    return 0;
}
