/* Putting an attempt's artifacts through the worker. Private to quarantine/verify. */
#pragma once

#include "quarantine/verify/evaluation.h"

bool check_is_wanted(const struct evaluation *evaluation, enum family family);
/* False for a job that left nothing. */
bool evaluation_needs_worker(const struct evaluation *evaluation);
/* If it fails, `out` still has the results that had arrived. */
bool evaluation_inspect(struct evaluation *evaluation, struct inspection *out, struct error *err);
