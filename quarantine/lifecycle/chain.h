/* Taking another run's artifacts as inputs, without their leaving quarantine. */
#pragma once

#include "quarantine/intake/intake.h"
#include "quarantine/verify/evaluation.h"

/* Adds them under `from->key`, and records the parent in the request. */
bool chain_take(struct evaluation *evaluation, struct intake *inputs, const struct pair *from,
                struct error *err);
/* The id of a run that this one is built on, at any remove, and that was withdrawn; or NULL. */
bool chain_find_withdrawn(const struct gate *gate, struct pool *pool, const struct run *run,
                          const char **out_run_id, struct error *err);
