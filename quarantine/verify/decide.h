/* From a run's records to its state. Pure: it reads no file, no clock and no policy. */
#pragma once

#include "store/records/run.h"

struct verdicts {
    enum verdict execution;   /* did it exit zero */
    enum verdict policy;      /* did it stay within its limits, network rules and secrets */
    enum verdict validity;    /* the verifiers and the output contract */
    enum verdict correctness; /* the oracles */
};

struct judgement {
    enum state state;
    struct verdicts verdicts;
    const char *reason;          /* the first thing that blocks release, in a few words */
    const char *breach;          /* why the `policy` verdict is FAIL */
    struct texts without_oracle; /* artifacts for which the policy requires none */
    struct texts exempt;         /* those under `oracles: none` */
    struct texts unpassed;       /* the required checks that have no PASS */
    bool is_exempted;            /* it is `manual` by the policy's own acceptance */
};

extern const struct codec verdicts_codec;

/* The state for a run on which all work has stopped. */
struct judgement decide(struct pool *pool, const struct run *run);

/* Whether it was cancelled, or its job did not succeed. */
bool run_ended_badly(const struct run *run);
/* Whether no later round could change its state. */
bool run_is_final(const struct run *run);
/* Whether its job reached, or may have reached, anything outside. */
bool run_may_have_remote_effects(const struct run *run);
