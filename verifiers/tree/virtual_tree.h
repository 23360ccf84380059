/* A file system that exists only as names, for finding out where links would lead. */
#pragma once

#include "base/data/buffer.h"
#include "base/data/map.h"
#include "verifiers/tree/member.h"

enum spelling {
    SPELLING_EXACT,  /* as Linux reads names */
    SPELLING_FOLDED, /* as macOS and Windows do: any case or Unicode form, either separator */
};

enum arrival {
    ARRIVAL_UNTRIED,
    ARRIVAL_UNDER_WAY,
    ARRIVAL_INSIDE,
    ARRIVAL_OUTSIDE,
    ARRIVAL_NEVER,
};

struct position {
    enum arrival arrival;
    struct node *node;
    size_t depth_beyond; /* how far below `node`, among names that do not exist */
    bool is_doubtful;    /* it came through a name that several different links claim */
};

struct link {
    const struct member *member;
    const char *target;
    struct node *folder;
    struct position end;
};

struct node {
    struct node *parent;
    struct member *member; /* the first with this name, if any has it */
    struct link *link;     /* the first link with this name */
    bool is_contested;
};

struct virtual_tree {
    struct pool pool;
    enum spelling spelling;
    bool is_own_root; /* absolute targets start at its root, and ".." stops there */
    struct node root;
    struct map nodes;
    struct buffer key;
};

#define AUTO_VIRTUAL_TREE CLEANUP(virtual_tree_free) struct virtual_tree

/* The node of a name, made if need be. No link is followed, and ".." is a name like any other. */
struct node *virtual_tree_add(struct virtual_tree *tree, const char *name);
struct link *virtual_tree_add_link(struct virtual_tree *tree, struct node *node,
                                   const struct member *member, const char *target);

/* Follows a link to its end. Each link is walked once, however many others lead through it. */
struct position virtual_tree_resolve(struct virtual_tree *tree, struct link *link);

void virtual_tree_free(struct virtual_tree *tree);
