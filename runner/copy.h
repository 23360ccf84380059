/* Writable copies of read-only files, for a job or an oracle to work on. */
#pragma once

#include "store/records/artifact.h"

/* Copies `artifacts` from under the folder `from` into the current folder. */
bool copy_tree(const char *from, const struct artifacts *artifacts, struct error *err);
