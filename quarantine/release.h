/* Releasing a run's artifacts: whole or not at all, hashed again on the way out, safe to repeat. */
#pragma once

#include "quarantine/gate.h"

/* Fails early if a release there is bound to be refused. `artifacts` is NULL while they are not
 * known. */
bool release_check_destination(const struct gate *gate, const struct destination *destination,
                               const struct artifacts *artifacts, struct error *err);

/* Whether it could be released now: by its state, its bytes and the age of its verification. */
bool release_check_allowed(const struct gate *gate, const struct run *run, struct error *err);

/* ERROR_REFUSED, with the run in `out`, if its state does not allow it. */
bool gate_release(const struct gate *gate, const char *name, const struct destination *destination,
                  struct run *out, struct error *err);

/* Finishes the books for releases whose processes died or failed half way. */
void release_settle(const struct gate *gate);
