/* All that holds or rejects a run, where its state's reason names only the first thing. */
#pragma once

#include "quarantine/verify/decide.h"

/* Adds the state that was decided, with its reason and its causes. */
void run_enter_judgement(struct pool *pool, struct run *run, const struct judgement *judgement);
struct causes causes_of(struct pool *pool, const struct run *run,
                        const struct judgement *judgement);
