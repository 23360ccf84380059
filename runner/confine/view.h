/* What a confined process can see of the file system. Landlock or a new root enforces it. */
#pragma once

#include "base/data/list.h"

enum access {
    ACCESS_READ, /* and execute */
    ACCESS_WRITE,
    ACCESS_DEVICE,
};

struct grant {
    const char *path;
    const char *seen_at;     /* only a new root can make this differ from `path` */
    const char *link_target; /* if set, a new root gets this link rather than a mount */
    enum access access;
    int tree_fd; /* see rootfs_detach */
};

struct view {
    LIST_OF(struct grant);
};

void view_add(struct pool *pool, struct view *view, const char *path, enum access access);
void view_add_at(struct pool *pool, struct view *view, const char *path, const char *seen_at);

/* /usr and its links, and the parts of /etc that programs need. No homes, no keys, no accounts. */
void view_add_host_runtime(struct pool *pool, struct view *view);
/* An unpacked root file system, less what the sandbox provides itself or `mounts` will cover. */
void view_add_image(struct pool *pool, struct view *view, const char *root,
                    const struct texts *mounts);
/* null, zero, full, random and urandom. */
void view_add_devices(struct pool *pool, struct view *view);
/* A folder read-only at its own path. A Python virtualenv brings its interpreter along. */
void view_add_mount(struct pool *pool, struct view *view, const char *path);

#define USUAL_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

/* A PATH that leads with the bin folders of `mounts`. */
const char *search_path_before(struct pool *pool, const struct texts *mounts, const char *rest);
/* The same, before the usual folders. */
const char *search_path_for(struct pool *pool, const struct texts *mounts);
