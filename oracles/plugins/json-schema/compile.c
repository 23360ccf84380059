/* From JSON to schemas: checks each keyword's value, and notes the names that schemas claim. */
#include "format.h"
#include "pattern.h"
#include "schema.h"
#include "uri.h"

#include <search.h>

static int compare_origins(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct schema *)left)->json;
    uintptr_t b = (uintptr_t)((const struct schema *)right)->json;
    return (a > b) - (a < b);
}

struct schema *compile_recall(const struct library *library, const struct json *json)
{
    struct schema **found = tfind(&(struct schema){json}, &library->compiled, compare_origins);
    return found ? *found : NULL;
}

const struct rule *schema_rule(const struct schema *schema, const char *keyword)
{
    const struct rule *rule = schema->rules;
    while (rule && strcmp(rule->keyword->name, keyword) != 0) {
        rule = rule->next;
    }
    return rule;
}

static void compile_subschemas(struct library *library, struct rule *rule,
                               const struct json *values, size_t count)
{
    rule->subschemas = arena_take(&library->arena, count * sizeof(*rule->subschemas));
    for (size_t i = 0; i < count; i++) {
        if (values[i].kind != JSON_ARRAY) {
            rule->subschemas[i] = compile_schema(library, rule->owner->resource, &values[i]);
        }
    }
}

static void compile_patterns(struct arena *arena, struct rule *rule)
{
    const struct json *value = rule->value;
    size_t count = value->kind == JSON_STRING ? 1 : value->size;
    rule->patterns = arena_take(arena, count * sizeof(*rule->patterns));
    for (size_t i = 0; i < count; i++) {
        struct json source = value->kind == JSON_STRING ? *value : json_key(&value->items[i]);
        rule->patterns[i] = pattern_compile(arena, source.text, source.size);
    }
}

static void compile_contents(struct library *library, struct rule *rule)
{
    const struct json *value = rule->value;
    struct document *document = rule->owner->resource->document;
    enum contents contents = rule->keyword->shape->contents;
    if (contents == HOLDS_SCHEMA_OR_LIST) {
        contents = value->kind == JSON_ARRAY ? HOLDS_SCHEMAS : HOLDS_SCHEMA;
    }
    if (contents == HOLDS_PATTERN || contents == HOLDS_SCHEMAS_BY_PATTERN) {
        compile_patterns(&library->arena, rule);
    }
    if (contents == HOLDS_SCHEMAS || contents == HOLDS_SCHEMAS_BY_PATTERN) {
        compile_subschemas(library, rule, value->items, value->size);
    } else if (contents == HOLDS_SCHEMA) {
        compile_subschemas(library, rule, value, 1);
    } else if (contents == HOLDS_FORMAT) {
        rule->format = format_compile(&library->arena, value->text);
    } else if (contents == HOLDS_REFERENCE) {
        rule->next_unlinked = document->unlinked;
        document->unlinked = rule;
    }
}

/* NULL if the schema does not have the keyword, or has it in a faulty form. */
static struct rule *compile_rule(struct library *library, struct schema *schema,
                                 const struct keyword *keyword)
{
    const struct json *value = json_get(schema->json, keyword->name);
    if (!value || (keyword->needs & ~schema->resource->dialect.features)) {
        return NULL;
    }
    if (keyword->shape->fits && !keyword->shape->fits(value)) {
        library_fault(library, schema->resource->document, value->line, "\"%s\" must be %s, not %s",
                      keyword->name, keyword->shape->wanted, json_excerpt(value).text);
        return NULL;
    }
    struct rule *rule = arena_take(&library->arena, sizeof(*rule));
    *rule = (struct rule){keyword, value, schema};
    compile_contents(library, rule);
    return rule;
}

/* In draft 07, a $ref silences the keywords beside it. */
static bool is_bare_reference(const struct schema *schema)
{
    return (schema->resource->dialect.features & DRAFT_07) && json_get(schema->json, "$ref");
}

static void compile_rules(struct library *library, struct schema *schema)
{
    struct rule **end = &schema->rules;
    for (const struct keyword *keyword = keywords; keyword->name; keyword++) {
        struct rule *rule = compile_rule(library, schema, keyword);
        if (rule && (!is_bare_reference(schema) || keyword->shape->contents == HOLDS_REFERENCE)) {
            schema->needs_coverage |= (keyword->needs & UNEVALUATED) != 0;
            *end = rule;
            end = &rule->next;
        }
    }
}

static void add_anchor(struct library *library, struct schema *schema, const char *text,
                       bool is_dynamic)
{
    if (text && text[0]) {
        link_add_name(library, &schema->resource->anchors, (struct name){text, schema, is_dynamic});
    }
}

static void start_resource(struct library *library, struct schema *schema, const char *id)
{
    struct resource *outer = schema->resource;
    struct resource resource = {
        .uri = uri_resolve(&library->arena, outer->uri, id),
        .document = outer->document,
        .root = schema,
        .dialect = dialect_of(library, outer->document, schema->json, outer->dialect),
    };
    schema->resource = arena_copy(&library->arena, &resource, sizeof(resource));
    link_add_name(library, &library->uris, (struct name){resource.uri, schema});
}

static void identify(struct library *library, struct schema *schema)
{
    const char *id = json_get_string(schema->json, "$id");
    bool is_top = !schema->resource->root;
    id = id && (is_top || !is_bare_reference(schema)) ? id : "";
    if (is_top || (id[0] && id[0] != '#')) {
        start_resource(library, schema, id);
    }
    add_anchor(library, schema, uri_fragment(&library->arena, id), false);
    if (schema->resource->dialect.features & DRAFT_2020) {
        add_anchor(library, schema, json_get_string(schema->json, "$anchor"), false);
        add_anchor(library, schema, json_get_string(schema->json, "$dynamicAnchor"), true);
    }
}

struct schema *compile_schema(struct library *library, struct resource *resource,
                              const struct json *json)
{
    struct schema *schema = compile_recall(library, json);
    if (schema) {
        return schema;
    }
    schema = arena_take(&library->arena, sizeof(*schema));
    *schema = (struct schema){json, resource};
    tsearch(schema, &library->compiled, compare_origins);
    if (json->kind != JSON_OBJECT && json->kind != JSON_BOOLEAN) {
        library_fault(library, resource->document, json->line,
                      "a schema must be an object, true or false, not %s", json_excerpt(json).text);
    }
    identify(library, schema);
    compile_rules(library, schema);
    return schema;
}

struct schema *compile_document(struct library *library, struct document *document,
                                struct dialect inherited)
{
    struct resource outside = {document->address, document, .dialect = inherited};
    return compile_schema(library, &outside, document->json);
}
