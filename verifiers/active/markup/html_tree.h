/*
 * Gumbo, under limits. Left alone it takes quadratic time on deep nesting and on many
 * attributes, has no memory limit, frees its tree by recursion, and aborts on some input.
 */
#pragma once

#include "base/data/buffer.h"

#include <gumbo.h>

struct html_tree {
    struct html_block *blocks;
};

#define AUTO_HTML_TREE CLEANUP(html_tree_free) struct html_tree

/* The root element, which lives as long as `tree` and `text`; NULL if the parse was given up. */
const GumboNode *html_tree_parse(struct html_tree *tree, const struct buffer *text);
void html_tree_free(struct html_tree *tree);

/* The node after this one in document order, or NULL. */
const GumboNode *html_tree_next(const GumboNode *node);
bool html_node_is_element(const GumboNode *node);
