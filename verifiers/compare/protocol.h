/*
 * What passes between Holdgate and holdgate-compare:
 *
 *     setup    ─►            it confines itself
 *              ◄─  helper_report
 *     request  ─►            with a descriptor for each side that is a file, the old one first
 *              ◄─  piece     for each member that differs, and last for the artifact itself
 */
#pragma once

#include "verifiers/compare/change.h"
#include "verifiers/protocol.h"

#define LARGEST_PATCH (32 * MIB)

struct compare_setup {
    const char *scratch; /* an empty, private folder */
    struct archive_limits limits;
    int64_t patch_limit; /* bytes, for any one file */
};

/* A request is a `struct change`, as the records give it. */

struct compare_piece {
    struct change change;
    struct highlights highlights;
    bool is_last;
};

extern const struct codec compare_setup_codec;
extern const struct codec compare_piece_codec;

struct piece_sink {
    bool (*take)(void *context, const struct compare_piece *piece, struct error *err);
    void *context;
};

static inline bool side_is_file(const struct artifact *side)
{
    return side->path && side->kind == ARTIFACT_FILE;
}
