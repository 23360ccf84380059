/* How one file differs between two runs: an artifact, or a member at any depth. */
#pragma once

#include "store/records/artifact.h"

/* In the order in which they are shown. */
enum highlight_kind {
    HIGHLIGHT_FINDING,
    HIGHLIGHT_INSTALL_SCRIPT,
    HIGHLIGHT_EXECUTABLE,
    HIGHLIGHT_DEPENDENCY,
    HIGHLIGHT_NOT_COMPARED,
    HIGHLIGHT_KIND_COUNT,
};

/* What a reviewer should see before any line. */
struct highlight {
    enum highlight_kind kind;
    const char *path; /* NULL for a finding on the whole run */
    const char *text;
    int64_t line; /* of a finding, or NOT_OBSERVED */
};

struct highlights {
    LIST_OF(struct highlight);
};

/* Records and digests decide whether there is one, so masking hides no change. */
struct change {
    const char *path;       /* the new one, unless it was removed */
    struct artifact before; /* without a path if it was added */
    struct artifact after;  /* without a path if it was removed */
    /* added or removed; or any of name, kind, content, mode, target and unknown */
    struct texts aspects;
    const char *patch;  /* hunks of a unified diff of the inert texts, or NULL */
    struct texts notes; /* what the patch leaves out, or why there is none */
    int64_t lines_added;
    int64_t lines_removed;
    bool cut; /* the patch is not all there */
    bool archive;
    int64_t members_unchanged; /* at every depth */
};

extern const struct codec highlight_codec;
extern const struct codec change_codec;

/* All that the records alone tell. It has no aspects if they are the same. */
struct change change_between(struct pool *pool, const struct artifact *before,
                             const struct artifact *after);
bool change_has(const struct change *change, const char *aspect);
/*
 * Whether the bytes differ, or the same bytes have a new meaning, as setup.py.gz has as setup.py.
 */
bool change_needs_reading(const struct change *change);
/* Whether the mode makes it a program, and did not before. */
bool change_makes_executable(const struct change *change);
/* How many of a patch's first `limit` bytes make whole lines, beyond the first hunk's header. */
size_t patch_span(const char *patch, int64_t limit);

void highlights_add(struct pool *pool, struct highlights *highlights, enum highlight_kind kind,
                    const char *path, const char *text);
