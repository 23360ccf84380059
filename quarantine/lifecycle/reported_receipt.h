/* Another sandbox's account of a run. We did not see it, so it can lower a state but never raise
 * one. */
#pragma once

#include "quarantine/verify/evaluation.h"

bool order_has_receipt(const struct order *order);
/* Makes it the attempt's receipt. A result that comes too late is marked as cancelled. */
bool reported_import(struct evaluation *evaluation, const struct order *order, struct error *err);
