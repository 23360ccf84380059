/* The files that oracles attach as evidence go through the verifiers before they are kept. */
#pragma once

#include "oracles/protocol.h"
#include "quarantine/verify/evaluation.h"

/*
 * Takes in the answer's attachments from `folder`. Those that do not pass are left out, and make a
 * PASS UNKNOWN. `inspector` is the caller's to stop, so that a round loads the engine only once
 * more.
 */
bool attachments_take(struct evaluation *evaluation, struct inspector *inspector,
                      const char *folder, struct answer *answer, struct artifacts *out,
                      struct error *err);
