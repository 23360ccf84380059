/* What a package declares, and whether a declaration is the same as before but for versions. */
#pragma once

#include "inventory.h"
#include "verifiers/compare/notable.h"

/* Names, each with a command or a version. */
struct manifest {
    struct pairs scripts;
    struct pairs commands;
    struct pairs dependencies;
};

/* Empty for a file that is no manifest. False for one that cannot be read. */
bool manifest_read(struct pool *pool, const struct item *item, struct manifest *out);

/*
 * What is left of a requirement without its versions: an extra, a condition, a tag or an address.
 */
const char *requirement_without_versions(struct pool *pool, const char *requirement);
