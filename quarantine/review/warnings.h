/* What somebody should know before deciding on a run, and that its findings do not show. */
#pragma once

#include "quarantine/gate.h"

/* Sentences, as of now. What cannot be found out is a warning too. */
struct texts gate_warnings(const struct gate *gate, const struct run *run);
/* Those that a row of a list shows, for a run that is held. */
void gate_warn_in_row(const struct gate *gate, struct pool *pool, struct run_summary *row);
/* The newest refusal of an earlier attempt. Its id is NULL if there was none. */
struct approval gate_earlier_refusal(const struct gate *gate, const struct run *run);
