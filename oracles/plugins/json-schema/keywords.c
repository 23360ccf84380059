#include "keywords.h"

#include "evaluate.h"
#include "number.h"

const char *const type_names[] = {"null", "boolean", "number", "string", "array", "object"};

static bool is_all(const struct json *value, enum json_kind kind, bool (*fits)(const struct json *))
{
    for (size_t i = 0; i < json_count(value); i++) {
        if (!fits(&value->items[i])) {
            return false;
        }
    }
    return value->kind == kind;
}

static bool is_boolean(const struct json *value)
{
    return value->kind == JSON_BOOLEAN;
}

static bool is_number(const struct json *value)
{
    return value->kind == JSON_NUMBER;
}

static bool is_string(const struct json *value)
{
    return value->kind == JSON_STRING;
}

static bool is_array(const struct json *value)
{
    return value->kind == JSON_ARRAY;
}

static bool is_object(const struct json *value)
{
    return value->kind == JSON_OBJECT;
}

static bool is_positive(const struct json *value)
{
    return is_number(value) && number_compare(value->text, "0") > 0;
}

static bool is_count(const struct json *value)
{
    return is_number(value) && number_is_integer(value->text) &&
           number_compare(value->text, "0") >= 0;
}

static bool is_filled_array(const struct json *value)
{
    return is_array(value) && value->size > 0;
}

static bool is_type(const struct json *value)
{
    for (size_t i = 0; i < COUNT_OF(type_names); i++) {
        if (json_is_string(value, type_names[i])) {
            return true;
        }
    }
    return json_is_string(value, "integer");
}

static bool is_types(const struct json *value)
{
    return is_type(value) || (is_filled_array(value) && is_all(value, JSON_ARRAY, is_type));
}

static bool is_names(const struct json *value)
{
    return is_all(value, JSON_ARRAY, is_string);
}

static bool is_names_map(const struct json *value)
{
    return is_all(value, JSON_OBJECT, is_names);
}

static bool is_schema(const struct json *value)
{
    return is_object(value) || is_boolean(value);
}

static bool is_schema_list(const struct json *value)
{
    return is_filled_array(value) && is_all(value, JSON_ARRAY, is_schema);
}

static bool is_schema_map(const struct json *value)
{
    return is_all(value, JSON_OBJECT, is_schema);
}

static bool is_schema_or_list(const struct json *value)
{
    return is_schema(value) || is_all(value, JSON_ARRAY, is_schema);
}

static bool is_dependency(const struct json *value)
{
    return is_schema(value) || is_names(value);
}

static bool is_dependency_map(const struct json *value)
{
    return is_all(value, JSON_OBJECT, is_dependency);
}

static const struct shape anything = {0};
static const struct shape boolean = {"true or false", is_boolean};
static const struct shape number = {"a number", is_number};
static const struct shape positive = {"a number above 0", is_positive};
static const struct shape count = {"a whole number, 0 or more", is_count};
static const struct shape string = {"a string", is_string};
static const struct shape list = {"a list", is_array};
static const struct shape names = {"a list of strings", is_names};
static const struct shape names_map = {"a map of lists of strings", is_names_map};
static const struct shape types = {
    "one or a list of \"null\", \"boolean\", \"integer\", \"number\", \"string\", \"array\" and "
    "\"object\"",
    is_types};
static const struct shape pattern = {"a string", is_string, HOLDS_PATTERN};
static const struct shape format = {"a string", is_string, HOLDS_FORMAT};
static const struct shape reference = {"a string", is_string, HOLDS_REFERENCE};
static const struct shape schema = {"a schema", is_schema, HOLDS_SCHEMA};
static const struct shape item_schema = {"one schema (in 2020-12 a list goes under prefixItems)",
                                         is_schema, HOLDS_SCHEMA};
static const struct shape schema_list = {"a list of one or more schemas", is_schema_list,
                                         HOLDS_SCHEMAS};
static const struct shape schema_map = {"a map of schemas", is_schema_map, HOLDS_SCHEMAS};
static const struct shape pattern_map = {"a map of schemas", is_schema_map,
                                         HOLDS_SCHEMAS_BY_PATTERN};
static const struct shape schema_or_list = {"a schema or a list of schemas", is_schema_or_list,
                                            HOLDS_SCHEMA_OR_LIST};
static const struct shape dependency_map = {"a map of schemas or lists of strings",
                                            is_dependency_map, HOLDS_SCHEMAS};

enum {
    NUMBERS = 1 << JSON_NUMBER,
    STRINGS = 1 << JSON_STRING,
    ARRAYS = 1 << JSON_ARRAY,
    OBJECTS = 1 << JSON_OBJECT,
    ALL = (OBJECTS << 1) - 1,
};

const struct keyword keywords[] = {
    {"$schema", CORE, ALL, &string},
    {"$id", CORE, ALL, &string},
    {"$anchor", DRAFT_2020, ALL, &string},
    {"$dynamicAnchor", DRAFT_2020, ALL, &string},
    {"$defs", DRAFT_2020, ALL, &schema_map},
    {"definitions", CORE, ALL, &schema_map},

    {"type", VALIDATION, ALL, &types, check_type},
    {"const", VALIDATION, ALL, &anything, check_const},
    {"enum", VALIDATION, ALL, &list, check_enum},
    {"minimum", VALIDATION, NUMBERS, &number, check_minimum},
    {"maximum", VALIDATION, NUMBERS, &number, check_maximum},
    {"exclusiveMinimum", VALIDATION, NUMBERS, &number, check_exclusive_minimum},
    {"exclusiveMaximum", VALIDATION, NUMBERS, &number, check_exclusive_maximum},
    {"multipleOf", VALIDATION, NUMBERS, &positive, check_multiple},
    {"minLength", VALIDATION, STRINGS, &count, check_least_size},
    {"maxLength", VALIDATION, STRINGS, &count, check_most_size},
    {"pattern", VALIDATION, STRINGS, &pattern, check_pattern},
    {"format", FORMAT_ASSERTION, STRINGS, &format, check_format},
    {"minItems", VALIDATION, ARRAYS, &count, check_least_size},
    {"maxItems", VALIDATION, ARRAYS, &count, check_most_size},
    {"uniqueItems", VALIDATION, ARRAYS, &boolean, check_unique},
    {"minContains", DRAFT_2020 | VALIDATION, ALL, &count},
    {"maxContains", DRAFT_2020 | VALIDATION, ALL, &count},
    {"minProperties", VALIDATION, OBJECTS, &count, check_least_size},
    {"maxProperties", VALIDATION, OBJECTS, &count, check_most_size},
    {"required", VALIDATION, OBJECTS, &names, check_required},
    {"dependentRequired", DRAFT_2020 | VALIDATION, OBJECTS, &names_map, apply_dependencies},

    {"prefixItems", DRAFT_2020 | APPLICATOR, ARRAYS, &schema_list, apply_prefix_items},
    {"items", DRAFT_2020 | APPLICATOR, ARRAYS, &item_schema, apply_items},
    {"items", DRAFT_07, ARRAYS, &schema_or_list, apply_items},
    {"additionalItems", DRAFT_07, ARRAYS, &schema, apply_additional_items},
    {"contains", APPLICATOR, ARRAYS, &schema, apply_contains},
    {"properties", APPLICATOR, OBJECTS, &schema_map, apply_properties},
    {"patternProperties", APPLICATOR, OBJECTS, &pattern_map, apply_pattern_properties},
    {"additionalProperties", APPLICATOR, OBJECTS, &schema, apply_additional_properties},
    {"propertyNames", APPLICATOR, OBJECTS, &schema, apply_property_names},

    {"$ref", CORE, ALL, &reference, apply_reference},
    {"$dynamicRef", DRAFT_2020, ALL, &reference, apply_reference},
    {"allOf", APPLICATOR, ALL, &schema_list, apply_all_of},
    {"anyOf", APPLICATOR, ALL, &schema_list, apply_any_of},
    {"oneOf", APPLICATOR, ALL, &schema_list, apply_one_of},
    {"not", APPLICATOR, ALL, &schema, apply_not},
    {"if", APPLICATOR, ALL, &schema, apply_if},
    {"then", APPLICATOR, ALL, &schema},
    {"else", APPLICATOR, ALL, &schema},
    {"dependentSchemas", DRAFT_2020 | APPLICATOR, OBJECTS, &schema_map, apply_dependencies},
    /* 2020-12 split this one in two, and allows it to be honoured still. */
    {"dependencies", APPLICATOR, OBJECTS, &dependency_map, apply_dependencies},

    /* Last, because they look at what all the others have covered. */
    {"unevaluatedItems", DRAFT_2020 | UNEVALUATED, ARRAYS, &schema, apply_unevaluated},
    {"unevaluatedProperties", DRAFT_2020 | UNEVALUATED, OBJECTS, &schema, apply_unevaluated},
    {0},
};
