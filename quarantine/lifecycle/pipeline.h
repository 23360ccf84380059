/* The way of an artifact: runner, intake, verifiers, oracles, decision. Private to quarantine/. */
#pragma once

#include "quarantine/lifecycle/attempt.h"

/* Takes a frozen request to its verdict. A draft, or a job to be approved, is only recorded. */
bool pipeline_proceed(struct attempt *attempt, bool is_draft, struct run *out, struct error *err);
/* The same for a request that may go ahead, from wherever its records have got to. */
bool pipeline_complete(struct attempt *attempt, struct run *out, struct error *err);
/* Puts it on record, for a worker of the service to take up once it has any approval it needs. */
bool pipeline_enqueue(struct attempt *attempt, struct run *out, struct error *err);

/*
 * One round of verification, the first or a later one, short of its conclusion. The run is on
 * record as `artifact_pending` before any result arrives, and each FAIL is saved before more is
 * tried.
 */
bool pipeline_run_round(struct attempt *attempt, struct error *err);
