/* An evaluation that goes on record, while this process holds its lease. */
#pragma once

#include "quarantine/verify/evaluation.h"

struct attempt {
    struct evaluation evaluation;
    struct run *run;     /* the evaluation's */
    struct lease *lease; /* the next, or a claim's */
    struct lease own_lease;
};

#define AUTO_ATTEMPT CLEANUP(attempt_close) struct attempt

/* With a NULL `run_id`, the first attempt of a new run. Nothing is recorded yet. */
bool attempt_open(struct attempt *attempt, const struct gate *gate, const char *run_id,
                  int64_t number, struct error *err);
/* Takes over an attempt that is on record, and reads it afresh, with its policy. */
bool attempt_resume(struct attempt *attempt, const struct gate *gate, const char *attempt_id,
                    struct error *err);
/* The same, under a lease that stays the caller's. */
bool attempt_resume_claimed(struct attempt *attempt, const struct gate *gate, struct lease *lease,
                            struct error *err);
/* Brings all of its bytes to this node, so that a bucket's outage cannot cut the work short. */
bool attempt_fetch(const struct attempt *attempt, struct error *err);
void attempt_close(struct attempt *attempt);
bool attempt_is_recorded(const struct attempt *attempt);

/* Each of these four is one transaction, after the blobs that its records name are stored. */
bool attempt_save(struct attempt *attempt, struct error *err);
/* A cancel that has arrived in the meantime stands, and the state is left as it is. */
bool attempt_enter(struct attempt *attempt, enum state state, const char *reason,
                   struct error *err);
/* The same, and it joins the service's queue. */
bool attempt_enqueue(struct attempt *attempt, enum state state, struct error *err);
/* Enters the state that the records call for. */
bool attempt_conclude(struct attempt *attempt, struct error *err);
/* For one whose owner has died: if it is still active, revokes its credentials and concludes it. */
bool attempt_recover(struct attempt *attempt, struct error *err);

/* The run of the same project that has this request's idempotency key, or NULL. */
bool attempt_find_by_key(const struct attempt *attempt, const char **out_run_id, struct error *err);
