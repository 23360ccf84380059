/* From the name of one build's file to a glob for the next build's. Private to cli/devkit. */
#pragma once

#include "base/data/pool.h"

/* With a star for each version, date and hash. */
const char *glob_for_name(struct pool *pool, const char *path);
/* The same for the first `size` bytes of a path, which are folders. */
const char *glob_for_folders(struct pool *pool, const char *path, size_t size);
