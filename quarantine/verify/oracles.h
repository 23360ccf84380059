/* Questions to an oracle that need no artifact. */
#pragma once

#include "oracles/protocol.h"
#include "quarantine/attempt.h"

bool oracle_ask_about_itself(struct attempt *attempt, const struct oracle_use *use,
                             enum question_kind kind, struct answer *out, struct error *err);
