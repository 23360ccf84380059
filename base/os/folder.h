/* Folders, by descriptor. These report through errno, like libc. */
#pragma once

#include "base/data/list.h"

#include <sys/types.h>

/* Opens a folder for reading. The last component may not be a link. */
int folder_open(int dir_fd, const char *path);
/* Makes a folder and any missing parents. One that exists is fine. */
bool folder_make(int dir_fd, const char *path, mode_t mode);
/* Makes the folders that lead to `path`. */
bool folder_make_parents(int dir_fd, const char *path, mode_t mode);
/* The names in a folder, sorted by byte value, without "." and "..". */
bool folder_list(struct pool *pool, int folder_fd, struct texts *out);
bool folder_sync(int dir_fd, const char *path);

/*
 * Removes a file or a whole tree, of any depth and with any modes, never following a link.
 * Nothing else may be changing the tree. A name that does not exist is fine.
 */
bool tree_remove(int dir_fd, const char *name);

/*
 * Whether syncfs would be quicker than syncing `count` files of `size` bytes in all. It also waits
 * for whatever others have written, which on a machine that has just built something is a lot.
 */
bool sync_is_cheaper_at_once(size_t count, int64_t size);
