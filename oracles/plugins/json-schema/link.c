/* Finding what references lead to, among the listed files and nowhere else. */
#include "schema.h"
#include "uri.h"

void link_add_name(struct library *library, struct name **names, struct name name)
{
    name.next = *names;
    *names = arena_copy(&library->arena, &name, sizeof(name));
}

const struct name *link_find_name(const struct name *names, const char *text)
{
    const struct name *found = NULL;
    for (const struct name *name = names; name; name = name->next) {
        if (strcmp(name->text, text) != 0) {
            continue;
        }
        if (found && json_compare(found->schema->json, name->schema->json) != 0) {
            return NULL;
        }
        found = found ? found : name;
    }
    return found;
}

static struct resource *resource_at(struct library *library, const char *base,
                                    const char *reference)
{
    const char *uri = uri_resolve(&library->arena, base, reference);
    const char *decoded = uri_decode(&library->arena, uri);
    const struct name *name = link_find_name(library->uris, uri);
    name = name ? name : link_find_name(library->uris, decoded);
    if (name) {
        return name->schema->resource;
    }
    /* A file that did not parse has no schema, but its fault is the answer that helps. */
    for (size_t i = 0; i < library->count; i++) {
        library->documents[i].is_used |= strcmp(library->documents[i].address, decoded) == 0;
    }
    return NULL;
}

/* Failing its $id, a neighbouring file is found by its name. */
static struct resource *find_resource(struct library *library, struct resource *from,
                                      const char *reference)
{
    if (reference[0] == '#' || reference[0] == '\0') {
        return from;
    }
    struct resource *found = resource_at(library, from->uri, reference);
    return found ? found : resource_at(library, from->document->location, reference);
}

/* A pointer may lead under a keyword that we do not know, where nothing is compiled yet. */
static struct schema *follow_pointer(struct library *library, struct resource *resource,
                                     const char *pointer)
{
    const struct json *json = resource->root->json;
    while (json && *pointer) {
        const struct schema *passed = compile_recall(library, json);
        resource = passed ? passed->resource : resource;
        json = json_take_step(json, &pointer);
    }
    return json ? compile_schema(library, resource, json) : NULL;
}

static void link_rule(struct library *library, struct rule *rule)
{
    struct resource *resource = find_resource(library, rule->owner->resource, rule->value->text);
    const char *fragment = uri_fragment(&library->arena, rule->value->text);
    if (!resource) {
        return;
    }
    resource->document->is_used = true;
    if (fragment[0] == '/' || fragment[0] == '\0') {
        rule->target = follow_pointer(library, resource, fragment);
        return;
    }
    const struct name *anchor = link_find_name(resource->anchors, fragment);
    rule->target = anchor ? anchor->schema : NULL;
    if (anchor && anchor->is_dynamic && strcmp(rule->keyword->name, "$dynamicRef") == 0) {
        rule->dynamic_anchor = fragment;
    }
}

static struct rule *take_unlinked(struct library *library)
{
    for (size_t i = 0; i < library->count; i++) {
        struct document *document = &library->documents[i];
        struct rule *rule = document->unlinked;
        if (document->is_used && rule) {
            document->unlinked = rule->next_unlinked;
            return rule;
        }
    }
    return NULL;
}

void link_references(struct library *library)
{
    for (struct rule *rule = NULL; (rule = take_unlinked(library));) {
        link_rule(library, rule);
    }
}
