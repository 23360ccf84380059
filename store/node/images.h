/* The cache of unpacked job images. It can be deleted whenever no job is running. */
#pragma once

#include "base/data/digest.h"
#include "base/data/list.h"
#include "store/store.h"

/* The image's folder, or NULL if it is not cached. */
const char *images_find(const struct node_folder *node, struct pool *pool,
                        const struct digest *digest);
/* Moves a folder of a workspace into the cache, whole or not at all. */
bool images_adopt(const struct node_folder *node, const struct digest *digest, const char *folder,
                  struct error *err);
/* The names of the cached images, each of which begins with its digest. */
bool images_list(const struct node_folder *node, struct pool *pool, struct texts *out,
                 struct error *err);
/* Takes one out of the cache at a stroke, for workspaces_sweep to remove. Needs a transaction. */
bool images_discard(const struct node_folder *node, const char *name, struct error *err);
