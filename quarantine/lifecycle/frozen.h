/* Whether a request that was frozen is still what its sources say. */
#pragma once

#include "store/records/request.h"

/* The path of the first source that has changed, or NULL. */
const char *frozen_changed_source(const struct request *request);
