/* What every report of a run says beyond its records. Derived afresh, and never stored. */
#pragma once

#include "quarantine/verify/decide.h"

struct recovery {
    const char *owner; /* who has to act; NULL if nobody does */
    const char *evidence;
    const char *action;
    const char *next_command;
    bool retry_is_safe;
};

struct summary {
    struct judgement judgement;
    struct findings findings; /* of the newest round, each once, the worst first */
    struct texts not_covered;
    struct recovery recovery;
    const char *decision;
};

extern const struct codec recovery_codec;

/* For a scan, `run` has no history, and only the findings, the validity and not_covered apply. */
struct summary summarise(struct pool *pool, const struct run *run);
struct recovery recovery_for(struct pool *pool, const struct run *run);
