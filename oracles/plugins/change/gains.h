/* What a file can do to a machine that its like in the last release could not. */
#pragma once

#include "base/data/map.h"
#include "change.h"
#include "inventory.h"

/* What the files of one package, or of the run's folder, say of each other. */
struct outline {
    struct pool *pool;
    struct map projects;      /* folders that hold a project's manifest */
    struct map called;        /* paths that run on installation, each with the reason */
    bool all_were_executable; /* as from Windows, so the bit means nothing */
};

/* Whether outline_add has a use for a file of that name, other than a link. */
bool outline_wants(const char *path);
void outline_add(struct outline *outline, const struct item *item);

/* Holds the artifact for each gain of one of its items. `old` is NULL for a new file. */
void gains_report(const holdgate_call *call, const holdgate_file *artifact,
                  const struct outline *outline, const struct item *old, const struct item *new);
