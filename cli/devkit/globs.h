/* Globs that fit a sample's names, and those of later outputs. Private to cli/devkit. */
#pragma once

#include "cli/devkit/draft.h"

/* A glob for just this name, but with a star for bytes that are not UTF-8. */
const char *quote_glob(struct pool *pool, const char *text, size_t size);
/* Gives the draft an output for each glob, and marks those that are an image or a site. */
void choose_globs(struct pool *pool, const struct artifacts *artifacts, struct draft *draft);
