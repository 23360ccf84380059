/* How much of a run's files was read, in one line that names what was not. */
#pragma once

#include "store/records/run.h"

/* NULL if the newest round has no accounts. */
const char *extent_describe(struct pool *pool, const struct run *run);
