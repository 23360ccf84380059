/*
 * A command's private, temporary folder. It is this machine's own affair, and is swept away once
 * its owner has gone. Who is working on an attempt is for its lease to say.
 */
#pragma once

#include "store/store.h"

#include <sys/stat.h>

struct workspace {
    const char *path; /* absolute; NULL before it is made */
    int fd;
};

/* In the node folder under `name`, or without one in the system's temporary folder. */
bool workspace_create(const struct node_folder *node, struct pool *pool, const char *name,
                      struct workspace *out, struct error *err);
void workspace_remove(struct workspace *workspace);

/* Makes a new, empty folder inside, and returns its absolute path. */
bool workspace_make_folder(const struct workspace *workspace, struct pool *pool, const char *stem,
                           const char **out_path, struct error *err);

/* Opens another process's workspace, without opening the store. Fails through errno. */
int workspace_visit(const char *store_location, const char *name);
/* Removes the workspaces whose owners are gone. */
void workspaces_sweep(const struct node_folder *node);

/* Whether a path lies in the node folder, or holds it. No job or release may be let near it. */
bool node_overlaps(const struct node_folder *node, const char *real_path);
bool node_is(const struct node_folder *node, const struct stat *status);
