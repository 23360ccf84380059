/* A compiled schema, and the library of files that it was compiled from. */
#pragma once

#include "json.h"
#include "keywords.h"

#include <holdgate/oracle.h>

struct dialect {
    unsigned features; /* one draft, and the vocabularies in use */
    const char *doubt; /* why nothing written in it can be evaluated, or NULL */
};

/* A file, or the schema that the policy holds inline. */
struct document {
    const holdgate_file *file; /* NULL if inline */
    const char *location;      /* its name, as a file: URI */
    const char *address;       /* the URI that `base_uri` gives it, or else its location */
    const struct json *json;   /* NULL if it does not parse */
    const char *fault;         /* the first thing wrong with it, or NULL */
    uint32_t fault_line;
    bool is_used; /* a listed folder may hold other files, whose faults do not matter */
    struct rule *unlinked;
};

struct name {
    const char *text;
    struct schema *schema;
    bool is_dynamic;
    struct name *next;
};

/* The top of a document, or a schema with an $id of its own. */
struct resource {
    const char *uri;
    struct document *document;
    struct schema *root;
    struct dialect dialect;
    struct name *anchors;
};

/* One keyword of a schema. */
struct rule {
    const struct keyword *keyword;
    const struct json *value;
    struct schema *owner;
    struct schema **subschemas; /* one for each item of the value, or one for the whole */
    struct pattern **patterns;  /* likewise */
    struct format *format;
    struct schema *target;      /* of a reference; NULL if it leads nowhere */
    const char *dynamic_anchor; /* the name by which an outer resource can replace the target */
    struct rule *next;
    struct rule *next_unlinked;
};

struct schema {
    const struct json *json;
    struct resource *resource;
    struct rule *rules;  /* in the order of the keyword table */
    bool needs_coverage; /* it has unevaluatedItems or unevaluatedProperties */
};

struct library {
    struct arena arena;
    struct document *documents;
    size_t count;
    struct name *uris;
    void *compiled; /* a tsearch tree of schemas, by their JSON */
    bool asserts_formats;
    struct schema *root;
};

#define AUTO_LIBRARY CLEANUP(library_free) struct library

/* library.c */

/* Compiles what the options name. If that is faulty, adds a finding of the given verdict. */
bool library_load(struct library *library, const holdgate_call *call, holdgate_verdict on_fault);
void library_free(struct library *library);
/* Keeps the document's first fault. */
PRINTF_LIKE(4, 5)
void library_fault(struct library *library, struct document *document, uint32_t line,
                   const char *format, ...);

/* dialect.c */

/* By the `draft` option's name for it. It has no features if there is no such draft. */
struct dialect dialect_named(const char *name);
const char *dialect_name(struct dialect dialect);
/* The dialect that `json` declares with $schema, or else the one that it inherits. */
struct dialect dialect_of(struct library *library, struct document *document,
                          const struct json *json, struct dialect inherited);

/* compile.c */

struct schema *compile_document(struct library *library, struct document *document,
                                struct dialect inherited);
/* Each piece of JSON is compiled only once. */
struct schema *compile_schema(struct library *library, struct resource *resource,
                              const struct json *json);
/* What `json` was compiled to, or NULL. */
struct schema *compile_recall(const struct library *library, const struct json *json);
const struct rule *schema_rule(const struct schema *schema, const char *keyword);

/* link.c */

void link_add_name(struct library *library, struct name **names, struct name name);
/* NULL if nothing has that name, or if schemas that differ both claim it. */
const struct name *link_find_name(const struct name *names, const char *text);
/* Finds the target of each reference in the documents that are used, and in those they reach. */
void link_references(struct library *library);
