/* Globs that fit a sample's names, and those of later outputs. Private to cli/devkit. */
#pragma once

#include "cli/devkit/draft.h"

/* Gives the draft an output for each glob, with nothing else filled in. */
void choose_globs(struct pool *pool, const struct artifacts *artifacts, struct draft *draft);
