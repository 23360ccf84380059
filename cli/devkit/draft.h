/* A policy that is being inferred, and its spelling as YAML. Private to cli/devkit. */
#pragma once

#include "base/data/value.h"
#include "store/records/artifact.h"

struct draft_output {
    const char *glob;
    /* For the parts of an image or a site, which have no one type and are judged in one call. */
    const char *set_oracle;
    bool has_pages;
    bool is_optional;

    struct texts paths; /* of the sample's files that it matches */
    const char *type;   /* NULL if they differ */
    bool has_links;     /* then no type is written, since a link has none */
    int64_t largest;
    struct texts allow;
    const char *oracle; /* NULL for none */
    struct value with;
    bool is_pinned;      /* `with` holds what the oracle found in the sample */
    const char *comment; /* why it has no oracle */
};

struct draft {
    const char *name;
    LIST_OF(struct draft_output);
};

void draft_write(const struct draft *draft, struct buffer *out);
/* For a comment, or between double quotes. A backslash goes before each character of `quoted`. */
void draft_write_escaped(const char *text, const char *quoted, struct buffer *out);
