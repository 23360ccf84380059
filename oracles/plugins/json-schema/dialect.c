/* Which draft, and which of its vocabularies, a schema is written in. */
#include "schema.h"

static const struct draft {
    const char *name;
    const char *metaschema;
    unsigned features;
} drafts[] = {
    {"07", "json-schema.org/draft-07/schema", DRAFT_07 | APPLICATOR | VALIDATION},
    {"2020-12", "json-schema.org/draft/2020-12/schema",
     DRAFT_2020 | APPLICATOR | UNEVALUATED | VALIDATION},
};

#define VOCABULARY(name) "json-schema.org/draft/2020-12/vocab/" name

static const struct vocabulary {
    const char *uri;
    unsigned features;
} vocabularies[] = {
    {VOCABULARY("core"), CORE},
    {VOCABULARY("applicator"), APPLICATOR},
    {VOCABULARY("unevaluated"), UNEVALUATED},
    {VOCABULARY("validation"), VALIDATION},
    {VOCABULARY("meta-data"), 0},
    {VOCABULARY("format-annotation"), 0},
    {VOCABULARY("format-assertion"), FORMAT_ASSERTION},
    {VOCABULARY("content"), 0},
};

static const char *without_scheme(const char *uri)
{
    const char *end = strstr(uri, "://");
    return end ? end + 3 : uri;
}

/* People mix up http and https here, and add or drop the empty fragment. */
static bool is_same_uri(const char *left, const char *right)
{
    if (!left || !right) {
        return false;
    }
    left = without_scheme(left);
    right = without_scheme(right);
    size_t size = strcspn(left, "#");
    return size == strcspn(right, "#") && strncmp(left, right, size) == 0;
}

struct dialect dialect_named(const char *name)
{
    name = strcmp(name, "7") == 0 ? "07" : name;
    for (size_t i = 0; i < COUNT_OF(drafts); i++) {
        if (strcmp(drafts[i].name, name) == 0) {
            return (struct dialect){drafts[i].features};
        }
    }
    return (struct dialect){0};
}

const char *dialect_name(struct dialect dialect)
{
    return drafts[dialect.features & DRAFT_07 ? 0 : 1].name;
}

static struct dialect official_dialect(const char *uri)
{
    for (size_t i = 0; i < COUNT_OF(drafts); i++) {
        if (is_same_uri(uri, drafts[i].metaschema)) {
            return (struct dialect){drafts[i].features};
        }
    }
    return (struct dialect){0};
}

static void add_vocabulary(struct arena *arena, struct dialect *dialect, const struct json *entry)
{
    for (size_t i = 0; i < COUNT_OF(vocabularies); i++) {
        if (is_same_uri(entry->key, vocabularies[i].uri)) {
            dialect->features |= vocabularies[i].features;
            return;
        }
    }
    if (json_is_true(entry)) {
        dialect->doubt =
            arena_format(arena, "the schema requires the unknown vocabulary %s", entry->key);
    }
}

static struct dialect dialect_defined_by(struct arena *arena, const struct json *metaschema)
{
    struct dialect dialect = official_dialect(json_get_string(metaschema, "$schema"));
    const struct json *listed = json_get(metaschema, "$vocabulary");
    if ((dialect.features & DRAFT_2020) && listed && listed->kind == JSON_OBJECT) {
        dialect.features = DRAFT_2020;
        for (size_t i = 0; i < listed->size; i++) {
            add_vocabulary(arena, &dialect, &listed->items[i]);
        }
    }
    return dialect;
}

static struct dialect declared_dialect(struct library *library, const char *uri)
{
    struct dialect dialect = official_dialect(uri);
    for (size_t i = 0; !dialect.features && i < library->count; i++) {
        const struct document *listed = &library->documents[i];
        if (is_same_uri(uri, listed->address) ||
            is_same_uri(uri, json_get_string(listed->json, "$id"))) {
            dialect = dialect_defined_by(&library->arena, listed->json);
        }
    }
    return dialect;
}

struct dialect dialect_of(struct library *library, struct document *document,
                          const struct json *json, struct dialect inherited)
{
    const char *uri = json_get_string(json, "$schema");
    bool names_no_draft = !uri || is_same_uri(uri, "json-schema.org/schema");
    struct dialect dialect = names_no_draft ? inherited : declared_dialect(library, uri);
    if (!dialect.features) {
        library_fault(library, document, json->line,
                      "the dialect %s is not supported; use draft 07 or 2020-12", uri);
        return inherited;
    }
    dialect.features |= library->asserts_formats ? FORMAT_ASSERTION : 0;
    return dialect;
}
