/* Whether a request that was frozen earlier may still be started. Private to quarantine/. */
#pragma once

#include "quarantine/attempt.h"

/* NULL if it may; otherwise why not. */
const char *frozen_objection(const struct attempt *attempt);
