/*
 * A command's private, temporary folder. Its owner holds a lock on it for as long as it lives, so
 * any other process can tell work in progress from what a crash left behind.
 */
#pragma once

#include "store/store.h"

struct workspace {
    const char *path; /* absolute; NULL before it is made */
    int fd;
    int bell_fd;
};

/* In the store under `name`, or with a NULL store in the system's temporary folder. */
bool workspace_create(const struct store *store, struct pool *pool, const char *name,
                      struct workspace *out, struct error *err);
void workspace_remove(struct workspace *workspace);

/* Makes a new, empty folder inside, and returns its absolute path. */
bool workspace_make_folder(const struct workspace *workspace, struct pool *pool, const char *stem,
                           const char **out_path, struct error *err);

/* Opens another process's workspace, without opening the store. Fails through errno. */
int workspace_visit(const char *store_path, const char *name);
bool workspace_is_live(const struct store *store, const char *name);
/* Removes the workspaces whose owners are gone. */
void workspaces_sweep(const struct store *store);

/* From now on, workspace_ring in another process interrupts this one (see interrupt.h). */
void workspace_listen(struct workspace *workspace);
void workspace_ring(const struct store *store, const char *name);
