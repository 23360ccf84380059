/*
 * The inside of a redactor: a graph in which each spelling of a secret is a path from the root.
 * It is not deterministic, because "%41" in a value may stand for itself or be one escape.
 */
#pragma once

#include "base/text/redactor.h"

struct spelling_node {
    const struct spelling_edge *edges;
    const char *name; /* of the secret that is complete here, if any */
    size_t index;
};

struct spelling_edge {
    uint8_t byte;
    struct spelling_node *to;
    const struct spelling_edge *next;
};

struct redactor {
    struct spelling_node root;
    size_t node_count;
    bool can_begin[256][256]; /* by the first two bytes */
};
