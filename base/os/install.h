/* Holdgate's other files, found relative to the running program. */
#pragma once

#include "base/data/pool.h"

/* `relative` under the installation's prefix, for a program in PREFIX/bin. */
char *install_path(struct pool *pool, const char *relative);
