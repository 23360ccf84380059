/* An artifact is bytes under a name. Inputs and a policy's files are described in the same way. */
#pragma once

#include "base/finding.h"

enum artifact_kind {
    ARTIFACT_FILE,
    ARTIFACT_LINK,
    ARTIFACT_FOLDER, /* an empty one; others are implied by what they hold */
};

struct artifact {
    const char *path;
    enum artifact_kind kind;
    struct digest sha256; /* files only */
    int64_t size;
    bool executable;
    const char *target; /* links only */
    int64_t modified_at;
    bool purged; /* it held a declared secret, so its bytes were never stored */
};

struct artifacts {
    LIST_OF(struct artifact);
};

/* What intake saw besides the artifacts. It cannot be seen again, so every round reuses it. */
struct intake_notes {
    int64_t taken_at;
    int64_t ignored; /* files that matched the policy's `ignore` */
    struct findings findings;
    struct texts deleted;    /* the copied inputs that a job removed */
    struct texts unscreened; /* declared secrets whose values were not known */
};

/* What a destination's commands are told of a release. */
struct release_manifest {
    const char *run_id;
    struct artifacts files;
};

extern const struct codec release_manifest_codec;
extern const char *const artifact_kind_names[];
extern const struct codec artifact_codec;
extern const struct codec intake_notes_codec;

bool artifact_has_bytes(const struct artifact *artifact);
/* Covers each one's name, kind, content and mode, in order. */
struct digest artifacts_digest(const struct artifacts *artifacts);
void artifacts_sort(struct artifacts *artifacts);
/* In a sorted list. */
const struct artifact *artifacts_find(const struct artifacts *artifacts, const char *path);

/* The path that a link leads to, or NULL where its text alone does not settle that. */
const char *artifact_link_end(struct pool *pool, const struct artifact *link);
/* The file whose bytes `artifact` gives: itself, or the end of its links. NULL if there is none. */
const struct artifact *artifacts_resolve(const struct artifacts *artifacts,
                                         const struct artifact *artifact);
