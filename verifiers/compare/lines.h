/* Comparing two files that are not archives. Only masked text gets beyond this. */
#pragma once

#include "verifiers/archive/spool.h"
#include "verifiers/compare/protocol.h"

struct differ {
    struct spool *spool;
    int64_t patch_limit;
};

/* Gives the piece its patch, and the highlights that the bytes call for. */
bool compare_lines(const struct differ *differ, struct pool *pool, struct source before,
                   struct source after, struct compare_piece *piece, struct error *err);

/* Replaces a name, or any other text from an archive, by a masked copy. NULL stays NULL. */
bool mask_text(struct spool *spool, struct pool *pool, const char **text, struct error *err);

/* Says that there is more to the change than is shown, in a note and in a highlight. */
void piece_add_gap(struct pool *pool, struct compare_piece *piece, const char *reason);
