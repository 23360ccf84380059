/* Turning an order into a request: freezing its policy and inputs, and noting its provenance. */
#pragma once

#include "quarantine/verify/evaluation.h"

/* Needs the policy's text loaded already. */
bool request_freeze(struct evaluation *evaluation, const struct order *order, enum route route,
                    struct error *err);
/* Fills in who, where and when. */
void request_stamp(struct evaluation *evaluation);
