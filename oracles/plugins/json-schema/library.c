/* Reading the schema, and the files that it may refer to. */
#include "parse.h"
#include "schema.h"
#include "source.h"
#include "uri.h"

#include "support/config.h"

#include <errno.h>
#include <search.h>

void library_fault(struct library *library, struct document *document, uint32_t line,
                   const char *format, ...)
{
    if (document->fault) {
        return;
    }
    AUTO_POOL pool = {0};
    va_list args;
    va_start(args, format);
    document->fault = arena_format(&library->arena, "%s", pool_vformat(&pool, format, args));
    va_end(args);
    document->fault_line = line;
}

static void parse(struct library *library, struct document *document, const char *text, size_t size)
{
    struct parse_problem problem;
    document->json = parse_json(&library->arena, text, size, &problem);
    if (!document->json) {
        library_fault(library, document, problem.line, "%s", problem.message);
    }
}

static void read_file(struct library *library, const holdgate_call *call, struct document *document)
{
    AUTO_SOURCE source = {0};
    if (!source_open(&source, call, document->file)) {
        library_fault(library, document, 0, "it cannot be read: %s", strerror(errno));
        return;
    }
    source_read_all(&source);
    if (source.problem) {
        library_fault(library, document, 0, "%s", source.problem);
        return;
    }
    parse(library, document, buffer_text(&source.piece), source.piece.size);
}

/* The policy's folder is given a depth, so that "../a.json" and "a.json" stay apart. */
static const char *location_of(struct arena *arena, const char *name)
{
    const char *path = name[0] == '/' ? name : arena_format(arena, "./%s", name);
    return uri_resolve(arena, "file:///_/_/_/_/_/_/_/_/", path);
}

static const char *as_folder(struct arena *arena, const char *name)
{
    size_t size = strlen(name);
    return size == 0 || name[size - 1] == '/' ? name : arena_format(arena, "%s/", name);
}

static const char *address_of(struct arena *arena, const holdgate_value *bases,
                              const char *location)
{
    for (size_t i = 0; bases && i < bases->count; i++) {
        const char *folder = location_of(arena, as_folder(arena, bases->items[i]->text));
        if (strncmp(location, folder, strlen(folder)) == 0) {
            return arena_format(arena, "%s%s", as_folder(arena, bases->items[i]->key),
                                location + strlen(folder));
        }
    }
    return location;
}

static struct document *add_document(struct library *library, const holdgate_call *call,
                                     const holdgate_file *file)
{
    struct document *document = &library->documents[library->count++];
    document->file = file;
    document->location = location_of(&library->arena, file ? file->name : "");
    document->address =
        address_of(&library->arena, holdgate_get(call->config, "base_uri"), document->location);
    return document;
}

/* NULL if the name is that of a folder. */
static struct document *document_named(struct library *library, const holdgate_value *name)
{
    const char *location = location_of(&library->arena, name->text);
    for (size_t i = 0; i < library->count; i++) {
        if (strcmp(library->documents[i].location, location) == 0) {
            return &library->documents[i];
        }
    }
    return NULL;
}

/* Returns the document that the option `schema` gives, or NULL if that names no file. */
static struct document *read_documents(struct library *library, const holdgate_call *call)
{
    const holdgate_value *schema = holdgate_get(call->config, "schema");
    const holdgate_value *refs = holdgate_get(call->config, "refs");
    library->documents =
        arena_take(&library->arena, (call->files->count + 1) * sizeof(*library->documents));
    for (size_t i = 0; i < call->files->count; i++) {
        read_file(library, call, add_document(library, call, call->files->items[i]));
    }
    for (size_t i = 0; i < holdgate_count(refs); i++) {
        struct document *listed = document_named(library, holdgate_item(refs, i));
        if (listed) {
            listed->is_used = true;
        }
    }
    if (schema->kind == HOLDGATE_STRING) {
        return document_named(library, schema);
    }
    struct document *inline_schema = add_document(library, call, NULL);
    parse(library, inline_schema, schema->json, strlen(schema->json));
    return inline_schema;
}

static struct schema *compile_and_name(struct library *library, struct document *document,
                                       struct dialect inherited)
{
    struct schema *schema = compile_document(library, document, inherited);
    link_add_name(library, &library->uris, (struct name){document->location, schema});
    link_add_name(library, &library->uris, (struct name){document->address, schema});
    return schema;
}

/* Files that declare no dialect are taken to share that of the main schema. */
static void compile_all(struct library *library, struct document *first, struct dialect dialect)
{
    library->root = compile_and_name(library, first, dialect);
    for (size_t i = 0; i < library->count; i++) {
        struct document *document = &library->documents[i];
        if (document != first && document->json) {
            compile_and_name(library, document, library->root->resource->dialect);
        }
    }
    link_references(library);
}

bool library_load(struct library *library, const holdgate_call *call, holdgate_verdict on_fault)
{
    if (!config_flag(call, call->config, "formats", &library->asserts_formats)) {
        return false;
    }
    struct document *first = read_documents(library, call);
    if (!first) {
        holdgate_report(call, on_fault, "schema", NULL, 0, "the schema %s is not a file",
                        holdgate_text(call->config, "schema", ""));
        return false;
    }
    first->is_used = true;
    if (first->json) {
        compile_all(library, first, dialect_named(holdgate_text(call->config, "draft", "2020-12")));
    }
    for (size_t i = 0; i < library->count; i++) {
        const struct document *document = &library->documents[i];
        if (document->is_used && document->fault) {
            holdgate_report(call, on_fault, "schema", document->file,
                            document->file ? document->fault_line : 0, "%s", document->fault);
            return false;
        }
    }
    return true;
}

static void leave_to_arena(void *schema)
{
    (void)schema;
}

void library_free(struct library *library)
{
    tdestroy(library->compiled, leave_to_arena);
    arena_free(&library->arena);
}
