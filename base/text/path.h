/* Paths as text. Nothing here touches the file system. */
#pragma once

#include "base/data/pool.h"

/* What follows the last slash. */
const char *path_base(const char *path);
/* What follows the last dot of the base name, or "". A leading dot starts no extension. */
const char *path_extension(const char *path);
/* What precedes the last slash: "." without one, "/" at the root. */
char *path_parent(struct pool *pool, const char *path);
/* `name` under `folder`. An absolute name, or an empty folder, gives the name itself. */
char *path_join(struct pool *pool, const char *folder, const char *name);
/* Drops ".", empty components and a final slash, and folds "a/.." away. Nothing left is ".". */
char *path_normalize(struct pool *pool, const char *path);

/* Relative and not empty, with no empty, "." or ".." component. */
bool path_is_plain(const char *path);
/* Whether `path` is `folder` or lies beneath it. Both must be normalised. */
bool path_is_within(const char *path, const char *folder);
