/* From an order to a new run. Private to quarantine/. */
#pragma once

#include "quarantine/lifecycle/attempt.h"

/* What is done with a request once it is frozen, and is known to be no repeat. */
typedef bool order_step(struct attempt *attempt, const struct order *order, struct run *out,
                        struct error *err);

/*
 * Freezes the order in an attempt whose policy is loaded, and takes the step. If an earlier order
 * had the same idempotency key, `out` is that one's run instead, as it stands.
 */
bool order_admit(struct attempt *attempt, const struct order *order, bool is_job, order_step *step,
                 struct run *out, struct error *err);
