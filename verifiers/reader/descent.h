/* Finding what a path names inside an artifact, and turning it into bytes that can be shown. */
#pragma once

#include "verifiers/archive/spool.h"
#include "verifiers/parts/parts.h"
#include "verifiers/reader/protocol.h"

struct descent {
    struct pool *pool;
    struct spool *spool;
    struct budget budget;
    engine_unpacker *unpack; /* or NULL, to leave installers closed */
    struct preview preview;  /* gets its notes, and its kind if that is a link or an archive */

    /* What the path named, without its compression. It is empty for a link. */
    struct source content;
    const char *name;
    bool is_mixture;
};

/* A file's content without its compression, a link's target, or an archive's list of members. */
bool descend(struct descent *descent, struct source file, const char *name, const char *path,
             struct source *out, struct error *err);
