/* Taking files in: walking by descriptor, following no link, copying and hashing in one pass. */
#pragma once

#include "base/text/glob.h"
#include "store/blobs/blobs.h"
#include "store/records/request.h"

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

/* PATH or NAME=PATH, from `folder`. Gives the name and the path that it comes to. */
bool intake_input(struct intake *intake, const char *folder, const char *input,
                  struct source_record *out, struct error *err);
/* As intake_finish, and fails too if anything had to be left out. */
bool intake_finish_inputs(struct intake *intake, struct error *err);
/* Artifacts whose bytes are staged already. Their names are a stranger's, and are checked. */
bool intake_listed(struct intake *intake, const struct artifacts *listed, struct error *err);
/* What the intake that made such a list had noted. It can count only against the run. */
bool intake_noted(struct intake *intake, const struct findings *noted, struct error *err);
/* Sorts the artifacts by name, and fails if two of them cannot share one tree. */
bool intake_finish(struct intake *intake, struct error *err);

/* Notes the files and links of `copied` that are not there. After intake_finish. */
void intake_note_deleted(struct intake *intake, const struct artifacts *copied);

/* Whether `ignore` names it, or a folder that it is in. */
bool intake_ignores(const struct globs *ignore, const struct artifact *artifact);
