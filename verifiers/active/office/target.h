/* Where a relationship of an Office document points. */
#pragma once

#include "base/macros.h"

/* Whether it is another machine or a protocol handler, rather than a part or a local file. */
bool office_target_is_remote(const char *target);
