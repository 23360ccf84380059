/*
 * Hiding files with a new root, in a mount namespace of the caller's own. The steps, in order:
 * detach, enter, attach, seal. Grants are picked up before the old root goes and put down after,
 * so no link in them can lead a mount point back into the host.
 */
#pragma once

#include "base/error.h"
#include "runner/confine/view.h"

#include <sys/types.h>

/* Clones each grant that has no tree_fd yet as a mount that belongs nowhere. */
bool rootfs_detach(struct view *view, struct error *err);
void rootfs_release(struct view *view);

/* A new, detached file system. `options` holds keys and values. Fails through errno. */
int rootfs_new_mount(const char *type, const struct pairs *options);
/* Mounts a detached tree at `path`, making the mount point if need be. Fails through errno. */
bool rootfs_place(int tree_fd, const char *path);

/* Swaps the root for an empty tmpfs. */
bool rootfs_enter(struct error *err);
bool rootfs_attach(const struct view *view, struct error *err);
/* Makes the root itself read-only. */
bool rootfs_seal(struct error *err);

/* Maps one user and one group into the new user namespace of `pid`. */
struct id_map {
    uid_t inner_user;
    gid_t inner_group;
    uid_t outer_user;
    gid_t outer_group;
};
bool user_namespace_map(pid_t pid, const struct id_map *map, bool allow_setgroups,
                        struct error *err);
