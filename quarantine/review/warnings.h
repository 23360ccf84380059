/* What somebody should know before deciding on a run, and that its findings do not show. */
#pragma once

#include "quarantine/gate.h"

/* The start of the warning by which a client knows that a run that has passed may not leave. */
#define BUILT_ON_WITHDRAWN "it is built on run "

/* Sentences, as of now. What cannot be found out is a warning too. */
struct texts gate_warnings(const struct gate *gate, const struct run *run);
/* Those that a list shows, for each run that is held. */
bool gate_warn_in_rows(const struct gate *gate, struct pool *pool, struct run_page *page,
                       struct error *err);
/* The newest refusal of an earlier attempt. Its id is NULL if there was none. */
struct approval gate_earlier_refusal(const struct gate *gate, const struct run *run);
