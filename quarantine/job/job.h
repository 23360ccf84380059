/* Running the attempt's job under its policy, and taking in what it leaves. */
#pragma once

#include "quarantine/lifecycle/attempt.h"

/*
 * Leaves the receipt and the staged artifacts in the attempt's run. A job that cannot be started
 * gets a receipt that ends `setup_failed`, unless the call was wrong and nothing is recorded yet.
 */
bool job_execute(struct attempt *attempt, struct error *err);
