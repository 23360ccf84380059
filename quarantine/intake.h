/* Taking files in: walking by descriptor, never following a link, copying and hashing in one pass.
 */
#pragma once

#include "base/text/glob.h"
#include "store/blobs.h"

struct intake {
    struct pool *pool;
    const struct blobs *blobs;  /* NULL to hash without copying */
    const struct globs *ignore; /* may be NULL */
    int64_t max_files;          /* 0: no limit */
    int64_t max_bytes;
    bool may_unlock; /* the tree is ours, so a mode that shuts us out may be changed */

    struct artifacts artifacts;
    struct intake_notes notes;
    int64_t seen;
    int64_t bytes;
    bool has_given_up;
};

/* Everything in a folder, named from there. */
bool intake_folder(struct intake *intake, int folder_fd, struct error *err);
/* Submitted paths: a folder's contents, or a file by its base name. */
bool intake_submitted(struct intake *intake, const struct texts *paths, struct error *err);
/* A file or folder that the operator named, under `name`. `path` itself may be a link. */
bool intake_named(struct intake *intake, const char *name, const char *path, struct error *err);

/* Sorts the artifacts by name, and fails if two of them cannot share one tree. */
bool intake_finish(struct intake *intake, struct error *err);

/* Whether `ignore` names this entry itself. All that is beneath an ignored folder is ignored too.
 */
bool intake_ignores(const struct globs *ignore, const char *path, bool is_folder);
