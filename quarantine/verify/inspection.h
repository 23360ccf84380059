/* Putting an attempt's artifacts through the worker. Private to quarantine/verify. */
#pragma once

#include "quarantine/lifecycle/attempt.h"

bool check_is_wanted(const struct attempt *attempt, enum family family);
bool attempt_inspect(struct attempt *attempt, chore *meanwhile, struct inspection *out,
                     struct error *err);
