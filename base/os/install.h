/* Holdgate's other files, found relative to the running program. */
#pragma once

#include "base/data/pool.h"

/* `relative` under the installation's prefix, for `holdgate` or one of its helpers. */
char *install_path(struct pool *pool, const char *relative);
char *install_helper_path(struct pool *pool, const char *program);
