/* The keywords: where each exists, what its value must look like, and what it does. */
#pragma once

#include "json.h"
#include "truth.h"

enum feature {
    CORE = 0,
    DRAFT_07 = 1 << 0,
    DRAFT_2020 = 1 << 1,
    APPLICATOR = 1 << 2,
    UNEVALUATED = 1 << 3,
    VALIDATION = 1 << 4,
    FORMAT_ASSERTION = 1 << 5,
};

/* How a keyword's value is compiled. */
enum contents {
    HOLDS_DATA,
    HOLDS_SCHEMA,
    HOLDS_SCHEMAS, /* as its items, except those that are lists of names */
    HOLDS_SCHEMA_OR_LIST,
    HOLDS_PATTERN,
    HOLDS_SCHEMAS_BY_PATTERN,
    HOLDS_REFERENCE,
    HOLDS_FORMAT,
};

struct shape {
    const char *wanted; /* completes "must be" */
    bool (*fits)(const struct json *value);
    enum contents contents;
};

struct frame;
struct rule;
typedef enum truth keyword_action(struct frame *frame, const struct rule *rule);

struct keyword {
    const char *name;
    unsigned needs; /* features of the dialect */
    unsigned kinds; /* the bits, by json_kind, of the values that it applies to */
    const struct shape *shape;
    keyword_action *apply; /* NULL if it does nothing by itself */
};

/* In the order of evaluation. Ends with a NULL name. */
extern const struct keyword keywords[];

/* "null" to "object", by json_kind. */
extern const char *const type_names[JSON_OBJECT + 1];
