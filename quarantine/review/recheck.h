/*
 * Looking at a released run again, unasked. Only a match that is new goes on record, as a round
 * that rejects the run. No oracle runs, and whatever else the look finds changes nothing.
 */
#pragma once

#include "quarantine/gate.h"

/*
 * `signatures_sha256` is of those that are loaded for its policy, or NULL. `*out_reason` is set if
 * the run is rejected. Fails if it found nothing but could not see everything.
 */
bool gate_recheck(const struct gate *gate, const char *attempt_id, const char *signatures_sha256,
                  const char **out_reason, struct error *err);
