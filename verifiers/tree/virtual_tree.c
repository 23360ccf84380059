#include "verifiers/tree/virtual_tree.h"

#include "base/text/text.h"
#include "verifiers/tree/names.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

struct component {
    const char *text;
    size_t length;
};

/* Steps over separators and ".". The length is zero at the end. */
static struct component next_component(const struct virtual_tree *tree, const char **cursor)
{
    const char *separators = tree->spelling == SPELLING_FOLDED ? "/\\" : "/";
    struct component part = {0};
    do {
        part.text = *cursor + strspn(*cursor, separators);
        part.length = strcspn(part.text, separators);
        *cursor = part.text + part.length;
    } while (part.length == 1 && part.text[0] == '.');
    return part;
}

static void append_folded(struct buffer *key, struct component part)
{
    while (part.length > 1 && strchr(". ", part.text[part.length - 1])) {
        part.length--;
    }
    bool is_ascii = true;
    for (size_t i = 0; i < part.length; i++) {
        is_ascii = is_ascii && isascii(part.text[i]);
    }
    utf8proc_uint8_t *folded = NULL;
    utf8proc_ssize_t length =
        is_ascii ? -1
                 : utf8proc_map((const utf8proc_uint8_t *)part.text, (utf8proc_ssize_t)part.length,
                                &folded, UTF8PROC_CASEFOLD | UTF8PROC_DECOMPOSE | UTF8PROC_IGNORE);
    if (length >= 0) {
        buffer_add(key, folded, (size_t)length);
        free(folded);
        return;
    }
    for (size_t i = 0; i < part.length; i++) {
        buffer_add_char(key, isascii(part.text[i]) ? (char)tolower(part.text[i]) : part.text[i]);
    }
}

/* Leaves the child's key in tree->key. */
static struct node *find_child(struct virtual_tree *tree, struct node *parent,
                               struct component part)
{
    buffer_truncate(&tree->key, 0);
    buffer_add(&tree->key, &parent, sizeof(parent));
    if (tree->spelling == SPELLING_FOLDED) {
        append_folded(&tree->key, part);
    } else {
        buffer_add(&tree->key, part.text, part.length);
    }
    return map_get_bytes(&tree->nodes, tree->key.bytes, tree->key.size);
}

struct node *virtual_tree_add(struct virtual_tree *tree, const char *name)
{
    struct node *node = &tree->root;
    for (struct component part; (part = next_component(tree, &name)).length > 0;) {
        struct node *child = find_child(tree, node, part);
        if (!child) {
            child = pool_array(&tree->pool, 1, sizeof(*child) + tree->key.size);
            child->parent = node;
            const void *key = memcpy(child + 1, tree->key.bytes, tree->key.size);
            map_put_bytes(&tree->pool, &tree->nodes, key, tree->key.size, child);
        }
        node = child;
    }
    return node;
}

struct link *virtual_tree_add_link(struct virtual_tree *tree, struct node *node,
                                   const struct member *member, const char *target)
{
    struct link *link = POOL_NEW(&tree->pool, struct link);
    *link = (struct link){member, target, node->parent ? node->parent : node};
    node->is_contested |= node->link && !text_equal(node->link->target, target);
    node->link = node->link ? node->link : link;
    return link;
}

/* A link being followed, and how far along its target we are. */
struct frame {
    struct link *link;
    const char *cursor;
    struct position at;
};

static struct frame begin(struct virtual_tree *tree, struct link *link)
{
    struct frame frame = {link, link->target, {ARRIVAL_INSIDE, link->folder}};
    link->end.arrival = ARRIVAL_UNDER_WAY;
    if (tree->spelling == SPELLING_FOLDED ? name_is_absolute(link->target)
                                          : link->target[0] == '/') {
        frame.at =
            (struct position){tree->is_own_root ? ARRIVAL_INSIDE : ARRIVAL_OUTSIDE, &tree->root};
    }
    return frame;
}

static void climb(const struct virtual_tree *tree, struct position *at)
{
    if (at->depth_beyond > 0) {
        at->depth_beyond--;
    } else if (!tree->is_own_root && (!at->node->parent || at->is_doubtful)) {
        at->arrival = ARRIVAL_OUTSIDE;
    } else if (at->node->parent) {
        at->node = at->node->parent;
    }
}

static void pass_through(struct position *at, const struct node *node)
{
    bool is_doubtful = at->is_doubtful || node->is_contested || node->link->end.is_doubtful;
    *at = node->link->end;
    at->is_doubtful = is_doubtful;
    if (at->arrival == ARRIVAL_UNDER_WAY) {
        at->arrival = ARRIVAL_NEVER;
    }
}

/* Goes on until the target ends, or returns a link that has to be resolved first. */
static struct link *advance(struct virtual_tree *tree, struct frame *frame)
{
    struct position *at = &frame->at;
    while (at->arrival == ARRIVAL_INSIDE) {
        const char *after = frame->cursor;
        struct component part = next_component(tree, &after);
        struct node *child = at->depth_beyond == 0 ? find_child(tree, at->node, part) : NULL;
        if (part.length == 0) {
            break;
        }
        if (part.length == 2 && text_starts_with(part.text, "..")) {
            climb(tree, at);
        } else if (!child) {
            at->depth_beyond++;
        } else if (!child->link) {
            at->node = child;
        } else if (child->link->end.arrival == ARRIVAL_UNTRIED) {
            return child->link;
        } else {
            pass_through(at, child);
        }
        frame->cursor = after;
    }
    return NULL;
}

/* The stack is explicit, since a chain may be as long as the archive. */
struct position virtual_tree_resolve(struct virtual_tree *tree, struct link *link)
{
    AUTO_POOL pool = {0};
    struct {
        LIST_OF(struct frame);
    } stack = {0};
    if (link->end.arrival == ARRIVAL_UNTRIED) {
        LIST_ADD(&pool, &stack, begin(tree, link));
    }
    while (stack.count > 0) {
        struct frame *frame = LIST_LAST(&stack);
        struct link *needed = advance(tree, frame);
        if (needed) {
            LIST_ADD(&pool, &stack, begin(tree, needed));
        } else {
            frame->link->end = frame->at;
            stack.count--;
        }
    }
    return link->end;
}

void virtual_tree_free(struct virtual_tree *tree)
{
    pool_free(&tree->pool);
    buffer_free(&tree->key);
}
