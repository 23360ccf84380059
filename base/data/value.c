#include "base/data/value.h"

#include "base/text/text.h"

#include <stdlib.h>

static const char *const kind_names[] = {"null", "boolean", "number", "string",
                                         "list", "map",     NULL};

static const struct field value_fields[] = {
    ENUM_FIELD(struct value, kind, kind_names),
    FIELD(struct value, key),
    FIELD(struct value, text),
    LIST_FIELD(struct value, children, value_codec),
};
const struct codec value_codec = CODEC(struct value, value_fields);

const struct value *value_get(const struct value *map, const char *key)
{
    LIST_EACH(child, &map->children) {
        if (text_equal(child->key, key)) {
            return child;
        }
    }
    return NULL;
}

static void write_string(const char *text, struct buffer *out)
{
    AUTO_JSON *json = json_from_text(text);
    json_write(json, JSON_STYLE_COMPACT, out);
}

void value_write_json(const struct value *value, struct buffer *out)
{
    if (value->kind == VALUE_STRING) {
        write_string(value->text, out);
        return;
    }
    if (value->kind < VALUE_STRING) {
        buffer_add_text(out, value->text ? value->text : "null");
        return;
    }
    buffer_add_char(out, value->kind == VALUE_MAP ? '{' : '[');
    LIST_EACH(child, &value->children) {
        buffer_add_text(out, child == value->children.items ? "" : ",");
        if (value->kind == VALUE_MAP) {
            write_string(child->key, out);
            buffer_add_char(out, ':');
        }
        value_write_json(child, out);
    }
    buffer_add_char(out, value->kind == VALUE_MAP ? '}' : ']');
}

/* Unlike jansson, this writes a whole number without ".0", even if it was parsed as a real. */
static const char *format_number(struct pool *pool, const json_t *number)
{
    return json_is_integer(number)
               ? pool_format(pool, "%" JSON_INTEGER_FORMAT, json_integer_value(number))
               : pool_format(pool, "%.17g", json_real_value(number));
}

struct value value_from_json(struct pool *pool, const json_t *json)
{
    struct value value = {.kind = json_is_array(json)    ? VALUE_LIST
                                  : json_is_object(json) ? VALUE_MAP
                                                         : VALUE_NULL};
    if (json_is_string(json)) {
        return (struct value){VALUE_STRING, .text = pool_text(pool, json_string_value(json))};
    }
    if (json_is_number(json)) {
        return (struct value){VALUE_NUMBER, .text = format_number(pool, json)};
    }
    if (json_is_boolean(json)) {
        return (struct value){VALUE_BOOLEAN, .text = json_is_true(json) ? "true" : "false"};
    }
    for (size_t i = 0; i < json_array_size(json); i++) {
        LIST_ADD(pool, &value.children, value_from_json(pool, json_array_get(json, i)));
    }
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach((json_t *)json, key, member) {
        LIST_ADD(pool, &value.children, value_from_json(pool, member));
        LIST_LAST(&value.children)->key = pool_text(pool, key);
    }
    return value;
}
